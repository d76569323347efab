"""Builds a fuzzer for each parser and for the check of a call, and runs it from valid inputs.

An input that fails is kept in the build folder's `failures`.
"""

import argparse
import datetime
import io
import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import ferrule
import numpy as np

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
LARGEST_INPUT = 4096


def find_clang():
    names = [*(f"clang++-{version}" for version in range(30, 15, -1)), "clang++"]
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
    subprocess.run(["cmake", "--build", folder, "-j", jobs, "--", "--quiet"], check=True)


def signatures():
    """The generator's sample, cut down to one function at a time."""
    sample = json.loads((ROOT / "tests/generator/sample.json").read_text(encoding="utf-8"))
    for function in sample["functions"]:
        small = {**sample, "functions": [{**function, "name": "f"}]}
        yield json.dumps(small, separators=(",", ":")).encode()


def arrays():
    for dtype in "<f4", ">i8", "?", ">c8", "<U3", "S2":
        for version in 1, 2, 3:
            file = io.BytesIO()
            array = np.arange(6).astype(dtype).reshape(2, 3, order="CF"[version % 2])
            np.lib.format.write_array(file, array, (version, 0))
            yield file.getvalue()


def values():
    arrays = [np.arange(6).astype(dtype).reshape(2, 3) for dtype in ("f4", "i8", "?", "c8", "U3")]
    others = [{1, 2}, 1j, datetime.timedelta(1)]
    for value in [*arrays, others, None, [1, 2.5, (True, "é", b"\0")], {"a": {"b": arrays}}]:
        yield bytes(np.asarray(ferrule.lookup_function("ferrule.serialize")(value)))


def models():
    """ONNX's node cases, each operator of com.microsoft, and quantised layers of every form."""
    sys.path[:0] = [str(ROOT / "tests" / "onnx"), str(ROOT / "core" / "onnx" / "tools")]
    import conformance
    import quantized_models
    import test_microsoft_operators as microsoft

    yield from (case.model for case in conformance.cases())
    for row in microsoft.ROWS:
        yield microsoft.node_model(*row.values, constants=True)[0].SerializeToString()
    yield from (g.model(y).SerializeToString() for g, y in quantized_models.samples())


def choices():
    return (random.Random(seed).randbytes(512) for seed in range(64))


SEEDS = {
    "signature": signatures,
    "npy": arrays,
    "serial": values,
    "plan": choices,
    "reader": models,
    "loader": models,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=30, help="for each target")
    parser.add_argument("--build", type=Path, default=ROOT / "build" / "fuzz")
    arguments = parser.parse_args()
    folder = arguments.build
    build(folder)
    (folder / "failures").mkdir(exist_ok=True)
    for target, seeds in SEEDS.items():
        corpus = folder / f"{target}-corpus"
        corpus.mkdir(exist_ok=True)
        for number, seed in enumerate(seeds()):
            if len(seed) <= LARGEST_INPUT:
                (corpus / f"seed-{number}").write_bytes(seed)
        options = [
            f"-max_total_time={arguments.seconds}",
            f"-max_len={LARGEST_INPUT}",
            f"-artifact_prefix={folder}/failures/{target}-",
            *("-timeout=60", "-verbosity=0", "-print_funcs=0", "-print_final_stats=1"),
        ]
        subprocess.run([folder / target, corpus, *options], check=True)


if __name__ == "__main__":
    main()
