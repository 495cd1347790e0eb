"""Answers about one table that has cheap labels on every row and true ones on a few."""
