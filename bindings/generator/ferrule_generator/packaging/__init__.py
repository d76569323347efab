"""Gathers what a package holds, for each language to put in its own format."""
