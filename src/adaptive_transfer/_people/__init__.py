"""Which rows belong together: those of one group, those of one id, and copies."""
