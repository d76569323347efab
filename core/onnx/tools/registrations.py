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
_OPERATOR = re.compile(rf"^FERRULE_(MATH_)?OPERATOR\(\s*(\w+),{_TEXT},", re.MULTILINE)
_PASS = re.compile(rf"^FERRULE_PASS\(\s*(\w+),\s*(\d+),{_TEXT},{_TEXT},", re.MULTILINE)
_ANY = re.compile(r"^\s*FERRULE_(?:MATH_OPERATOR|OPERATOR|PASS)\(", re.MULTILINE)


@dataclass(frozen=True)
class Operator:
    """A FERRULE_OPERATOR, with its schemas, oldest first."""

    name: str
    doc: str
    widens: bool
    source: Path
    versions: list[schemas.Schema]

    @property
    def option(self) -> str:
        """Its Kconfig symbol."""
        return f"ONNX_OP_{self.name.upper()}"

    @property
    def domain(self) -> str:
        """`ai.onnx` or `ai.onnx.ml`."""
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
    operators: dict[str, Operator] = {}
    passes, common = [], []
    for source in sorted(path for name in FOLDERS for path in (root / name).rglob("*.cpp")):
        text = source.read_text(encoding="utf-8")
        found_operators, found_passes = _OPERATOR.findall(text), _PASS.findall(text)
        if len(found_operators) + len(found_passes) != len(_ANY.findall(text)):
            raise SystemExit(f"{source}: a registration must start its line and have literal text")
        for math, name, doc in found_operators:
            if name not in table:
                raise SystemExit(f"{source}: ONNX has no operator {name}")
            if name in operators:
                raise SystemExit(f"{source}: {operators[name].source} also registers {name}")
            operators[name] = Operator(name, _unquote(doc), bool(math), source, table[name])
        for name, order, needs, doc in found_passes:
            groups = [group.split("|") for group in _unquote(needs).split()]
            passes.append(Pass(name, _unquote(doc), int(order), groups, source))
        if not found_operators and not found_passes:
            common.append(source)
    passes.sort(key=lambda entry: (entry.order, entry.name))
    return Sources([operators[name] for name in sorted(operators)], passes, common)
