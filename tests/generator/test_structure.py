"""What keeps a new language or a new kind of type from being forgotten somewhere."""

import ast
import subprocess
import sys
from pathlib import Path
from typing import get_args

import ferrule_generator
import pytest
from ferrule_generator.languages import LANGUAGES, name_packages
from ferrule_generator.signature import description as d

ROOT = Path(ferrule_generator.__file__).parent
SAMPLE = Path(__file__).parent / "sample.json"
KINDS = {each.__name__ for each in (*get_args(d.Type), *get_args(d.Declared))}


def nodes(kind):
    for path in sorted(ROOT.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, kind):
                yield path.relative_to(ROOT), node


def test_no_match_over_kinds_has_a_wildcard():
    """mypy demands that a match be exhaustive, which a wildcard would satisfy for any kind."""

    def names_a_kind(case):
        classes = (each for each in ast.walk(case.pattern) if isinstance(each, ast.MatchClass))
        return any(ast.unparse(each.cls).removeprefix("d.") in KINDS for each in classes)

    matches = [each for each in nodes(ast.Match) if any(map(names_a_kind, each[1].cases))]
    assert len(matches) > 20
    for path, match in matches:
        last = match.cases[-1].pattern
        assert not (isinstance(last, ast.MatchAs) and not last.pattern), f"{path}:{last.lineno}"


def test_no_shared_code_picks_out_a_language():
    names = {word for each in LANGUAGES.values() for word in (each.name, each.title)}
    names |= {option for each in LANGUAGES.values() for option in each.name_options}
    for path, node in nodes(ast.Constant | ast.ImportFrom):
        if path.parts[0] == "languages" and path != Path("languages/language.py"):
            continue
        words = (node.module or "").split(".") if isinstance(node, ast.ImportFrom) else [node.value]
        assert names.isdisjoint(words), f"{path}:{node.lineno}"


@pytest.mark.parametrize(
    ("arguments", "output"),
    [(["pack", "-h"], "--nuget-id"), (["diff", SAMPLE, SAMPLE], "No breaking changes")],
)
def test_the_command_starts_without_its_requirements(arguments, output):
    hide = "import sys; sys.modules.update(dict.fromkeys(['jinja2', 'elftools', 'rich']))"
    command = [sys.executable, "-c", f"{hide}; import ferrule_generator.__main__", *arguments]
    assert output in subprocess.run(command, capture_output=True, text=True).stdout


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_simple_type_has_a_spelling(language):
    """These are names and not classes, so mypy cannot find a table that lacks one."""
    types = [d.SimpleType(name) for name in sorted(d.SIMPLE_TYPES)]
    functions = (
        d.Function(f"echo{i}", params=(d.Parameter("x", each),), result=d.ListType(each))
        for i, each in enumerate(types)
    )
    package = name_packages(d.Module("simple", functions=tuple(functions)))[language]
    text = "".join(LANGUAGES[language].generate(package).values())
    assert all(f"{each.identifier}(" in text for each in package.module.functions)
