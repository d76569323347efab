"""What the wrappers of every language share: names, overloads and the setting of templates."""
