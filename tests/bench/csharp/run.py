"""Times generated C# calls beside hand-written P/Invoke, and prints one JSON object a line."""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

import ferrule

HERE = Path(__file__).resolve().parent
WORK = HERE.parents[2] / "build" / "bench" / "csharp"
PREFIX = Path(os.environ.get("FERRULE_PREFIX") or Path(ferrule.__file__).parent)


def step(*command):
    subprocess.run(command, check=True, stdout=sys.stderr)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=101, help="samples of each side")
    rounds = parser.parse_args().rounds

    WORK.mkdir(parents=True, exist_ok=True)
    generator, module = (sys.executable, "-m", "ferrule_generator"), WORK / "libcosts.so"
    step(*generator, "build", HERE / "module.cpp", "-o", module)
    step(*generator, "gen", module, "--lang", "csharp", "-o", WORK / "generated")
    compiler = os.environ.get("CC", "cc")
    step(compiler, "-O3", "-shared", "-fPIC", HERE / "peer.c", "-o", WORK / "libpeer.so")
    shutil.copy(PREFIX / "lib" / "libferrule.so", WORK)
    options = ("-c", "Release", "-o", WORK, "--disable-build-servers", "-nologo", "-v:q")
    step("dotnet", "build", HERE / "Bench.csproj", *options)
    subprocess.run(["dotnet", WORK / "Bench.dll", str(rounds)], check=True)


if __name__ == "__main__":
    main()
