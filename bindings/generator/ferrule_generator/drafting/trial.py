"""Compiles, links and loads a plan, to find the entries that fail.

In the trial's source each entry is a function of its own, and its line number is the entry's. So
messages and symbols lead back to entries, and the module can register any choice of them.
"""

from __future__ import annotations

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..loading import probe
from ..native import compiler
from ..native.toolchains import Host
from ..support import tools
from ..support.errors import UserError
from . import checks
from .classes import trampoline_key
from .entries import Entry, bound, prelude
from .plan import Plan

_FILE = "ferrule-entry"
_MODULE = """
#include <fstream>
FERRULE_MODULE({name}, m) {{
  void (*const entries[])(fr::ModuleBuilder&) = {{{functions}}};
  std::ifstream chosen(fr::resource("chosen"));
  for (int number; chosen >> number;) entries[number](m);
}}
"""
_QUICKLY = ("-fPIC", "-O0", "-g0", "-w", "-fno-lto", "-fvisibility=hidden")
_ENGLISH = {"LC_ALL": "C"}


class Trial:
    """One plan's trial, in an empty folder. Each step gives reasons, by the keys to strike."""

    def __init__(self, name: str, plan: Plan, work: Path) -> None:
        self._work = work
        self._types = checks.types_of(plan.entries)
        self._entries = list(self._types)
        #: By line, less one: the key, and whether other entries depend on it.
        self._lines: list[tuple[str, bool]] = []
        lines = prelude([*plan.includes, *plan.headers.absolute])
        for entry in self._types:
            lines += self._type(entry)
        for owner, members in checks.scopes_of(plan.entries):
            start = f"builder{self._types.index(owner)}(m)." if owner else "m."
            for entry in members:
                lines += self._function(len(self._entries), entry, entry.code(start))
                self._entries.append(entry)
        functions = [f"ferrule_entry{number}" for number in range(len(self._entries))]
        lines.append(
            '#line 1 "trial"'
            + _MODULE.format(name=name, functions=", ".join([*functions, "nullptr"]))
        )
        (work / "trial.cpp").write_text("\n".join(lines), encoding="utf-8")

    def compile(self, flags: Sequence[str]) -> dict[str, str]:
        """Strikes what the compiler refuses."""
        work = self._work
        command = [*Host().driver("C++"), *flags, *_QUICKLY, work / "trial.cpp"]
        command += ["-S", "-o", work / "trial.s"]
        try:
            tools.run(command, "the draft does not compile", env=_ENGLISH)
        except UserError as error:
            if not (found := self._struck(_errors_by_line(str(error)))):
                raise
            return found
        return {}

    def link(self, flags: Sequence[str]) -> set[str]:
        """The symbols that nothing defines."""
        work, driver = self._work, Host().driver("C++")
        if not (work / "trial.o").exists():
            tools.run(
                [*driver, "-c", work / "trial.s", "-o", work / "trial.o"], "assembling failed"
            )
        command = [*driver, "-shared", "-pthread", work / "trial.o", *flags, *compiler.link_flags()]
        command += ["-Wl,-z,defs,--no-demangle", "-o", work / "libtrial.so"]
        try:
            tools.run(command, "linking failed", env=_ENGLISH)
        except UserError as error:
            pattern = r"undefined (?:reference to|(?:hidden )?symbol:) [`']?([\w.$]+)"
            if not (missing := set(re.findall(pattern, str(error)))):
                raise
            return missing
        return set()

    def users_of(self, symbols: Iterable[str], reason: str) -> dict[str, str]:
        """Strikes the entries whose code leads to any of some symbols."""
        users: dict[str, set[str]] = defaultdict(set)
        user = ""
        with (self._work / "trial.s").open(encoding="utf-8", errors="replace") as assembly:
            for line in assembly:
                if defined := re.match(r"\s*\.(?:type|set)\s+([\w.$]+),", line):
                    user = defined[1]
                if re.match(r"\s+(?:[a-z]|\.(?:quad|xword|set)\b)", line):
                    for symbol in re.findall(r"[A-Za-z_][\w.$]{2,}", line):
                        users[symbol].add(user)
        reached, pending = set(symbols), list(symbols)
        while pending:
            pending += (found := users[pending.pop()] - reached)
            reached |= found
        numbers = (re.fullmatch(r"ferrule_entry(\d+)", each) for each in reached)
        keys = {self._entries[int(number[1])].key for number in numbers if number}
        return self._struck(
            (line, reason) for line, (key, _) in enumerate(self._lines, 1) if key in keys
        )

    def load(self) -> dict[str, str]:
        """Strikes what the runtime refuses, or a language does in the true signature."""
        numbers = {entry: number for number, entry in enumerate(self._entries)}
        library = self._work / "libtrial.so"

        def check(entries: Sequence[Entry]) -> None:
            (self._work / "chosen").write_text(" ".join(str(numbers[each]) for each in entries))
            checks.require_wrappers(probe.describe(library, resources=self._work))

        check([])
        refused = {}
        for entry, reason in checks.refusals(self._entries, check):
            refused[entry.key] = reason.replace(f"cannot load {library}", "it does not load")
            if entry.type:
                break
        return refused

    def _type(self, entry: Entry) -> Iterator[str]:
        number = self._types.index(entry)
        if entry.trampoline:
            yield from self._numbered(trampoline_key(entry), entry.trampoline, is_needed=True)
        code = entry.code("m.")
        if entry.is_class:
            builder = [
                f"auto& builder{number}(fr::ModuleBuilder& m) {{ static auto builder =",
                *code,
            ]
            yield from self._numbered(entry.key, [*builder, "; return builder; }"], is_needed=True)
            code = [f"builder{number}(m)"]
        else:
            code += [line for each in bound(entry.members) for line in each.code(".")]
        yield from self._function(number, entry, code)

    def _function(self, number: int, entry: Entry, code: list[str]) -> list[str]:
        head = f'extern "C" void ferrule_entry{number}(fr::ModuleBuilder& m) {{'
        return self._numbered(entry.key, [head, *code, "; }"], is_needed=bool(entry.type))

    def _numbered(self, key: str, code: list[str], *, is_needed: bool) -> list[str]:
        self._lines.append((key, is_needed))
        return [f'#line {len(self._lines)} "{_FILE}"', " ".join(code)]

    def _struck(self, failures: Iterable[tuple[int, str]]) -> dict[str, str]:
        """If a type has failed, its members may have failed only for that."""
        found: dict[bool, dict[str, str]] = {True: {}, False: {}}
        for line, reason in failures:
            key, is_needed = self._lines[line - 1]
            # A class fails with its trampoline.
            if f"{key} trampoline" not in found[True]:
                found[is_needed].setdefault(key, reason)
        return found[True] or found[False]


def _errors_by_line(output: str) -> Iterator[tuple[int, str]]:
    """GCC says where a template was used before its error, and Clang in a note after it."""
    waiting: list[int] = []
    reason = ""
    for line in output.splitlines():
        if place := re.match(rf"{_FILE}:(\d+):", line):
            waiting.append(int(place[1]))
        if error := re.match(r"\S.*?: (?:fatal )?error: (.*)", line):
            message = re.sub(r'.*"?Ferrule: |"$', "", error[1])
            reason = f"it does not compile: {textwrap.shorten(message, 200)}. Adapt it in a lambda."
        if error or ": note: " in line:
            yield from ((each, reason) for each in waiting)
            waiting.clear()
