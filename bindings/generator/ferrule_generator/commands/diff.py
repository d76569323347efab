"""`ferrule diff`."""

from __future__ import annotations

import argparse

from ..loading import probe
from ..project import compatibility
from ..signature.display import printable


def main(arguments: argparse.Namespace) -> int:
    """Lists the changes between two modules. The status is 1 if any of them breaks a caller."""
    changes = compatibility.compare(probe.describe(arguments.old), probe.describe(arguments.new))
    for change in sorted(changes, key=lambda each: not each.breaks):
        if change.breaks:
            print(printable(f"breaking: {change.text} (breaks {change.breaks})"))
        else:
            print(printable(f"compatible: {change.text}"))
    count = sum(bool(change.breaks) for change in changes)
    print(f"{count or 'No'} breaking change{'s' * (count != 1)}.")
    return int(count > 0)
