"""Stages 2 and 3: from the sources' scores to the target's labels."""
