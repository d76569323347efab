"""A user's project in all its languages: its settings, its contents, and what a change breaks."""
