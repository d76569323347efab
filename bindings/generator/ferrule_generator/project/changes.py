"""One difference between two signatures, and the things that it may break."""

from __future__ import annotations

from dataclasses import dataclass

from ..languages import LANGUAGES
from ..support.console import listing

EVERYONE = "source and binaries in every language"
BINARIES = "binaries in every language"
_NAMERS = listing([each.title for each in LANGUAGES.values() if each.has_named_arguments])
BY_NAME = f"source in {_NAMERS}, and binaries in every language"
SOURCE = "source in every language"
CALLS = "calls in every language, as they run"
SUBCLASSES = "subclasses in every language"
HANDLERS = "the code that catches it, in every language"


@dataclass(frozen=True)
class Change:
    """One difference. `breaks` says what it breaks, and is empty if that is nothing."""

    text: str
    breaks: str = ""
