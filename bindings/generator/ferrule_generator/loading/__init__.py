"""Loads modules and models in the runtime, to learn what they hold."""
