"""Lists the `ferrule` command's flags, and the keys of ferrule.toml."""

import argparse

from ferrule_generator import cli
from ferrule_generator.project import settings


def command():
    """What the parser accepts, but for hidden and experimental flags."""
    yield from lines("ferrule", cli._parser())
    keys = (*settings._KEYS, "load_options")
    yield from (f"ferrule.toml: {key.replace('_', '-')}" for key in keys)


def lines(name, parser):
    """What is required is in one line, so that requiring more is a break."""
    required = []
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for word, inner in action.choices.items():
                yield from lines(f"{name} {word}", inner)
        elif not action.option_strings:
            required.append(
                {None: "VALUE", "?": "[VALUE]", "+": "VALUE...", "*": "[VALUE...]"}[action.nargs]
            )
        elif action.help != argparse.SUPPRESS and "experimental" not in action.option_strings[0]:
            required += action.option_strings[:1] * action.required
            yield from _flag(name, action)
    yield " ".join([f"{name}: takes", *required]).strip()


def _flag(name, action):
    repeats = "..." if isinstance(action, argparse._AppendAction) else ""
    for flag in action.option_strings:
        for value in [""] if action.nargs == 0 else action.choices or ["VALUE"]:
            yield f"{name} {flag} {value}{repeats}".strip()
