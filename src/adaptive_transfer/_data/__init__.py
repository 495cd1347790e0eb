"""From the tables and labels that users hold to arrays of numbers."""
