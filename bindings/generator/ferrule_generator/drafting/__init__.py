"""Drafting a module from a library's headers."""
