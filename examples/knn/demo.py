"""Packs knn.cpp, installs its three packages, and classifies scikit-learn's digits with each.

It works in a temporary copy of this folder. The argument is a folder for Maven's own plug-ins.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

HERE = Path(__file__).resolve().parent
FERRULE = [sys.executable, "-m", "ferrule_generator"]


def run(*command: str | Path, **env: str) -> str:
    """Gives a program's output, and ends the demo with it if the program fails."""
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | env)
    if done.returncode:
        sys.exit(f"{shlex.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout.strip()


def scikit_learn() -> str:
    """Saves the data, and gives the accuracy to match."""
    images, digits = load_digits(return_X_y=True)
    images, digits = images.astype(np.float32), digits.astype(np.int64)
    points, labels, queries, expected = images[:1200], digits[:1200], images[1200:], digits[1200:]
    arrays = {"points": points, "labels": labels, "queries": queries, "expected": expected}
    for name, array in arrays.items():
        np.save(name, array)
    return f"{KNeighborsClassifier(3).fit(points, labels).score(queries, expected):.6f}"


def python() -> str:
    venv.create("venv", symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", "venv/bin/python", "--isolated"]
    run(*pip, "install", "--no-index", "--find-links", "dist/python", "knn")
    return run("venv/bin/python", "classify.py", ".")


def java() -> str:
    # Maven keeps the first copy that it sees of a version, so an earlier run's must go.
    ours = [MAVEN / "knn", MAVEN / "dev/ferrule"]
    for group in ours:
        shutil.rmtree(group, ignore_errors=True)
    run("mvn", "-B", "-q", "-f", "java", f"-Dmaven.repo.local={MAVEN}", "compiler:compile")
    jars = [str(jar) for group in ours for jar in group.rglob("*.jar")]
    class_path = os.pathsep.join([*jars, "java/target/classes"])
    return run("java", "--enable-native-access=ALL-UNNAMED", "-cp", class_path, "Classify", ".")


def csharp() -> str:
    packages = str(Path("packages").resolve())
    run(
        "dotnet", "build", "csharp", "-o", "out", "--disable-build-servers", NUGET_PACKAGES=packages
    )
    return run("dotnet", "out/Classify.dll", ".")


def c() -> str:
    run(*FERRULE, "build", "knn.cpp", "-o", "libknn.so")
    flags = [shlex.split(run(*FERRULE, "config", option)) for option in ("--cflags", "--libs")]
    run(
        os.environ.get("CC", "cc"), "-std=c99", "classify.c", *flags[0], *flags[1], "-o", "classify"
    )
    return run("./classify", "libknn.so", ".")


def main() -> int:
    wanted = scikit_learn()
    print("$ ferrule pack knn.cpp", flush=True)
    subprocess.run([*FERRULE, "pack", "knn.cpp"], check=True)
    print(f"\nAccuracy on 597 handwritten digits:\n  {'scikit-learn':14}{wanted}", flush=True)
    wrong = 0
    for name, program, present, needs in (
        ("Python", python, True, ""),
        ("Java", java, Path("dist/maven").exists() and shutil.which("mvn"), "a JDK and Maven"),
        ("C#", csharp, Path("dist/nuget").exists(), "the .NET SDK"),
        ("C", c, True, ""),
    ):
        found = program() if present else f"left out: install {needs}"
        wrong += bool(present) and found != wanted
        print(f"  {name:14}{found}", flush=True)
    return 1 if wrong else 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="ferrule-demo-") as folder:
        MAVEN = Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else Path(folder, "maven")
        os.chdir(shutil.copytree(HERE, Path(folder, "knn"), ignore=shutil.ignore_patterns("dist")))
        sys.exit(main())
