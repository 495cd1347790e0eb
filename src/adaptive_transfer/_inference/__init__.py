"""Estimates from labelled rows, with intervals that follow their weights and groups."""
