"""The public surface as lines of text, and their comparison with the baselines."""

import os

from current import HERE, JAVA, PREFIX, run
from listers import command, functions, headers, python

UPDATE = "./dev run python tests/compatibility/record.py baselines"


def java(build, jars=None):
    # The plug-in's jar has only the wrappers of the operators in onnx.txt.
    jars = jars or [jar for jar in build.jars if "onnx" not in jar.name]
    class_path = os.pathsep.join(map(str, jars))
    return run(*JAVA, "-cp", class_path, HERE / "listers/Lister.java", *jars).splitlines()


def csharp(build, assembly=None):
    lister = build.folder / "Lister.dll"
    if not lister.exists():
        build.compile_csharp([HERE / "listers/Lister.cs"], lister)
    return run("dotnet", lister, assembly or build.application / "Ferrule.dll").splitlines()


LISTERS = {
    "c": lambda _: headers.c(PREFIX / "include"),
    "cpp": lambda _: headers.cpp(PREFIX / "include"),
    "builtins": lambda _: functions.builtins(),
    "onnx": lambda _: functions.plugin(),
    "python": lambda _: python.package(),
    "java": java,
    "csharp": csharp,
    "command": lambda _: command.command(),
}


def baseline(name):
    return HERE / "baselines" / f"{name}.txt"


def implied(name, lines):
    """The lines, and those of the baseline that they make good: a class may stop being final."""
    lines = set(lines)
    closed = (": final class", ": sealed class")
    opened = {each.replace(": class", word) for each in lines for word in closed}
    path = baseline(name)
    old = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return lines | opened.intersection(old)


def compare(name, lines):
    """The baseline's lines that are gone, and the lines that it lacks."""
    old = set(baseline(name).read_text(encoding="utf-8").splitlines())
    new = implied(name, lines)
    return sorted(old - new), sorted(new - old)


def complaint(name, lines):
    """What is wrong with `lines`, or None."""
    gone, added = compare(name, lines)
    changes = "\n".join([*(f"- {each}" for each in gone), *(f"+ {each}" for each in added)])
    if gone:
        return f"This breaks users of {name}, since something was removed or changed:\n{changes}"
    if added:
        return f"This adds to {name}. To keep it for good, run `{UPDATE} {name}`:\n{changes}"
    return None
