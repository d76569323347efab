"""Builds the ONNX plug-in's fuzzers with Clang, and runs each from ONNX's node cases.

An input that fails is kept in the build folder's `failures`.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
LARGEST_INPUT = 4096


def find_clang():
    names = ["clang++", *(f"clang++-{version}" for version in range(30, 15, -1))]
    found = next(filter(None, map(shutil.which, names)), None)
    if found is None:
        sys.exit("fuzzing needs Clang 16 or later, with libFuzzer")
    return Path(found)


def build(folder):
    cxx = find_clang()
    options = [
        f"-DCMAKE_CXX_COMPILER={cxx}",
        f"-DCMAKE_C_COMPILER={cxx.with_name(cxx.name.replace('++', ''))}",
        "-DCMAKE_BUILD_TYPE=Fuzz",
        f"-DPython_EXECUTABLE={sys.executable}",
    ]
    subprocess.run(["cmake", "-S", HERE, "-B", folder, "-GNinja", *options], check=True)
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))
    subprocess.run(["cmake", "--build", folder, "-j", jobs], check=True)


def write_seeds(folder):
    sys.path.insert(0, str(ROOT / "tests" / "onnx"))
    import conformance

    folder.mkdir()
    for case in conformance.cases():
        if len(case.model) <= LARGEST_INPUT:
            (folder / case.name).write_bytes(case.model)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=30, help="for each target")
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "fuzz-onnx")
    arguments = parser.parse_args()
    folder = arguments.build
    build(folder)
    if not (folder / "seeds").exists():
        write_seeds(folder / "seeds")
    (folder / "failures").mkdir(exist_ok=True)
    for target in "reader", "loader":
        corpus = folder / f"{target}-corpus"
        corpus.mkdir(exist_ok=True)
        options = [
            f"-max_total_time={arguments.seconds}",
            f"-max_len={LARGEST_INPUT}",
            f"-artifact_prefix={folder}/failures/{target}-",
            *("-timeout=60", "-verbosity=0", "-print_funcs=0", "-print_final_stats=1"),
        ]
        subprocess.run([folder / target, corpus, folder / "seeds", *options], check=True)


if __name__ == "__main__":
    main()
