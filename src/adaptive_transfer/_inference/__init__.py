"""Estimates and intervals that follow weights and groups. They know no outcome."""
