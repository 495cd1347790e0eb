"""Numbers, dates and vectors as people write them, in files and in columns of text."""
