"""What the wrappers of every language share: names, overloads and compatibility."""
