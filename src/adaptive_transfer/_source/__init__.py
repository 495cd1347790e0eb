"""Stage 1: what each source, and each proxy column, says of a row."""
