"""The `ferrule` command: signatures become wrappers, and wrappers become packages."""
