"""One module for each command. Its `main` takes the parsed arguments, and may give a status."""
