"""Finds the operators and passes that the plug-in's sources register."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

import schemas

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = (
    *("base", "platform", "kernel", "simd", "algorithms", "engine", "loader"),
    *("ops", "passes", "plugin"),
)

_TEXT = r'((?:\s*"(?:[^"\\]|\\.)*")+)\s*'
_MACROS = "OPERATOR|MATH_OPERATOR|MICROSOFT_OPERATOR|MICROSOFT_REWRITE"
_OPERATOR = re.compile(rf"^FERRULE_({_MACROS})\(\s*(\w+),{_TEXT},", re.MULTILINE)
_PASS = re.compile(rf"^FERRULE_PASS\(\s*(\w+),\s*(\d+),{_TEXT},{_TEXT},", re.MULTILINE)
_ANY = re.compile(rf"^\s*FERRULE_(?:{_MACROS}|PASS)\(", re.MULTILINE)


@dataclass(frozen=True)
class Operator:
    """An operator's registration by one of the macros, with its schemas, oldest first."""

    name: str
    doc: str
    macro: str
    source: Path
    versions: list[schemas.Schema]

    @property
    def widens(self) -> bool:
        """Whether its kernel gets 16-bit floats as float32."""
        return self.macro in ("MATH_OPERATOR", "MICROSOFT_OPERATOR")

    @property
    def is_rewritten(self) -> bool:
        """Whether it has a rewrite in place of a kernel."""
        return self.macro == "MICROSOFT_REWRITE"

    @property
    def symbol(self) -> str:
        """Its name as a part of an identifier."""
        return self.name.replace(f"{schemas.MICROSOFT_DOMAIN}::", "microsoft_")

    @property
    def option(self) -> str:
        """Its Kconfig symbol."""
        return f"ONNX_OP_{self.symbol.upper()}"

    @property
    def domain(self) -> str:
        """One of schemas.DOMAINS."""
        return self.versions[0].domain


@dataclass(frozen=True)
class Pass:
    """A FERRULE_PASS. It needs one operator from each group of `needs`."""

    name: str
    doc: str
    order: int
    needs: list[list[str]]
    source: Path

    @property
    def option(self) -> str:
        """Its Kconfig symbol."""
        return f"ONNX_PASS_{self.name.upper()}"


@dataclass(frozen=True)
class Sources:
    """What the sources hold. `common` are the files that register nothing."""

    operators: list[Operator]
    passes: list[Pass]
    common: list[Path]


def _unquote(literals: str) -> str:
    return re.sub(r"\\(.)", r"\1", "".join(re.findall(r'"((?:[^"\\]|\\.)*)"', literals)))


def scan(root: Path = ROOT) -> Sources:
    """Reads every source. A malformed, repeated or unknown registration ends the program."""
    table = schemas.read()
    for name, versions in schemas.read(schemas.MICROSOFT_TABLE).items():
        table[f"{schemas.MICROSOFT_DOMAIN}::{name}"] = versions
    operators: dict[str, Operator] = {}
    passes, common = [], []
    for source in sorted(path for name in FOLDERS for path in (root / name).rglob("*.cpp")):
        text = source.read_text(encoding="utf-8")
        found_operators, found_passes = _OPERATOR.findall(text), _PASS.findall(text)
        if len(found_operators) + len(found_passes) != len(_ANY.findall(text)):
            raise SystemExit(f"{source}: a registration must start its line and have literal text")
        for macro, bare, doc in found_operators:
            name = f"{schemas.MICROSOFT_DOMAIN}::{bare}" if "MICROSOFT" in macro else bare
            if name not in table:
                raise SystemExit(f"{source}: ONNX has no operator {name}")
            if name in operators:
                raise SystemExit(f"{source}: {operators[name].source} also registers {name}")
            operators[name] = Operator(name, _unquote(doc), macro, source, table[name])
        for name, order, needs, doc in found_passes:
            groups = [group.split("|") for group in _unquote(needs).split()]
            passes.append(Pass(name, _unquote(doc), int(order), groups, source))
        if not found_operators and not found_passes:
            common.append(source)
    passes.sort(key=lambda entry: (entry.order, entry.name))
    return Sources([operators[name] for name in sorted(operators)], passes, common)
