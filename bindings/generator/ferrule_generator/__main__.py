"""Lets `python -m ferrule_generator` stand in for the `ferrule` command."""

import sys

from .cli import main

sys.exit(main())
