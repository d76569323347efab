"""Times the compilation of one ten-function module with Ferrule, nanobind and tvm-ffi.

Each side has the optimisation level that its own build tool gives a module, and nanobind's library
is not counted. It prints one JSON object a line, in processor time.
"""

import argparse
import importlib.util
import json
import os
import resource
import subprocess
import sysconfig
from pathlib import Path

HERE = Path(__file__).resolve().parent


def include(package):
    return f"-I{Path(importlib.util.find_spec(package).origin).parent / 'include'}"


SIDES = {
    "ferrule": ["ferrule.cpp", "-O3", include("ferrule")],
    "nanobind": ["nanobind.cpp", "-Os", include("nanobind"), f"-I{sysconfig.get_path('include')}"],
    "tvm-ffi": ["tvm_ffi.cpp", "-O2", include("tvm_ffi")],
}


def compile_seconds(arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    common = ["-std=c++17", "-DNDEBUG", "-fPIC", "-fvisibility=hidden", "-c", "-o", os.devnull]
    subprocess.run([os.environ.get("CXX", "c++"), *common, *arguments], cwd=HERE, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = [list(map(compile_seconds, SIDES.values())) for _ in range(parser.parse_args().rounds)]
    for side, samples in zip(SIDES, zip(*rounds, strict=True), strict=True):
        print(json.dumps({"case": "ten functions", "side": side, "unit": "s", "samples": samples}))


if __name__ == "__main__":
    main()
