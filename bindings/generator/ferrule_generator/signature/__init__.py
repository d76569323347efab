"""A signature as values: its description, its reader, and its text for people."""
