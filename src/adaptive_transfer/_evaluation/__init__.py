"""Checking a fitted model on new rows."""
