"""Progress, on standard error: spinners on a terminal, and plain lines in a log."""

from __future__ import annotations

import contextlib
import itertools
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

#: The seconds after which a log gets another line about a long step.
_LOG_PERIOD = 15


class Console:
    """Reports steps, which may overlap on several threads."""

    def __init__(self, progress: Progress | None = None) -> None:
        self._progress = progress
        self._steps: set[str] = set()

    def note(self, text: str) -> None:
        """Prints lines that stay."""
        if self._progress:
            self._progress.console.out(text, highlight=False)
        else:
            sys.stderr.write(f"{text}\n")
            sys.stderr.flush()

    @contextlib.contextmanager
    def step(self, title: str) -> Iterator[None]:
        """Shows `title` for as long as the block runs, unless it has been shown before."""
        if title in self._steps:
            yield
            return
        self._steps.add(title)
        if not self._progress:
            self.note(title)
            yield
            return
        start = time.monotonic()
        task = self._progress.add_task(title)
        try:
            yield
        finally:
            self._progress.remove_task(task)
        self.note(f"{title} ({time.monotonic() - start:.1f} s)")

    @contextlib.contextmanager
    def counting(self, title: str, total: int) -> Iterator[Callable[[], None]]:
        """Shows how many parts of a step are done. The block calls what it gets after each."""
        done, logged = itertools.count(1), time.monotonic()
        task = self._progress.add_task(title) if self._progress else None

        def advance() -> None:
            nonlocal logged
            text = f"{title}: {next(done)} of {total}"
            if self._progress and task is not None:
                self._progress.update(task, description=text)
            elif time.monotonic() - logged > _LOG_PERIOD:
                logged = time.monotonic()
                self.note(text)

        try:
            yield advance
        finally:
            if self._progress and task is not None:
                self._progress.remove_task(task)


class SilentConsole(Console):
    """For the inner steps of one that is already shown."""

    def note(self, text: str) -> None:
        """Prints nothing."""


def listing(items: Sequence[str]) -> str:
    """`a, b and c`."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


@contextlib.contextmanager
def open_console() -> Iterator[Console]:
    """The console that suits standard error."""
    if not sys.stderr.isatty():
        yield Console()
        return
    from rich import console, progress

    with progress.Progress(
        progress.SpinnerColumn("line"),
        progress.TextColumn("{task.description}", markup=False),
        progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as display:
        yield Console(display)
