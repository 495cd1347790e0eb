"""Stage 1: what each source says of a row."""
