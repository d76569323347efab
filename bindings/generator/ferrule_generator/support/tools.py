"""Runs other programs, never through a shell."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from .errors import UserError


def find(name: str, *folders: str | Path | None) -> Path | None:
    """A program in the first of `folders` that has it, else on the PATH."""
    for folder in (*filter(None, folders), None):
        if found := shutil.which(name, path=folder):
            return Path(found).absolute()
    return None


def run(
    command: Sequence[str | Path],
    failure: str,
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> str:
    """Gives a program's output. If it fails, the error is `failure` and then that output."""
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            env={**os.environ, **(env or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise UserError(f"{failure}: cannot run {command[0]}: {error.strerror}") from None
    output = done.stdout.rstrip()
    if done.returncode < 0:
        raise UserError(f"{failure}: killed by signal {-done.returncode}\n{output}".rstrip())
    if done.returncode > 0:
        separator = "\n" if "\n" in output else " "
        raise UserError(f"{failure}:{separator}{output or f'exit status {done.returncode}'}")
    return output
