"""Times a one-vector search from Python, through examples/faiss and through faiss-cpu.

The two hold different builds of faiss, so the small index shows the bindings, and the large one
mostly the builds. Each searches on one thread, and their results are compared first.
"""

import importlib
import json
import os
import shutil
import subprocess
import sys
import timeit
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BUILD = ROOT / "build" / "bench" / "faiss"
ROUNDS, SECONDS = 15, 0.05


def load_sides():
    shutil.rmtree(BUILD, ignore_errors=True)
    pack = [sys.executable, "-m", "ferrule_generator", "pack", "--lang=python", "-o", BUILD]
    subprocess.run(pack, cwd=ROOT / "examples/faiss", check=True, stdout=sys.stderr)
    (wheel,) = BUILD.glob("python/*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(BUILD / "site")
    sys.path.insert(0, str(BUILD / "site"))
    names = {"ferrule": "ferrule_faiss", "faiss-cpu": "faiss"}
    return {side: importlib.import_module(name) for side, name in names.items()}


def report(case, sides, count, length, k):
    import numpy as np

    rows = np.random.default_rng(0).random((count + 1, length), np.float32)
    timers, results = {}, []
    for side, module in sides.items():
        index = module.IndexFlatL2(length)
        index.add(rows[1:])
        results.append(index.search(rows[:1], k))
        names = {"index": index, "x": rows[:1], "k": k}
        timers[side] = timeit.Timer("index.search(x, k)", globals=names)
    np.testing.assert_allclose(results[0][0], results[1][0], rtol=1e-5)
    np.testing.assert_array_equal(results[0][1], results[1][1])

    loops = {side: int(SECONDS * 50 / each.timeit(50)) + 1 for side, each in timers.items()}
    samples = {side: [] for side in sides}
    for _ in range(ROUNDS):
        for side, timer in timers.items():
            samples[side].append(timer.timeit(loops[side]) * 1e6 / loops[side])
    for side, values in samples.items():
        print(json.dumps({"case": case, "side": side, "unit": "us", "samples": values}), flush=True)


def main():
    # Each library reads these as it loads.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    sides = load_sides()
    small = partial(report, sides=sides, count=16, length=8, k=1)
    small("among 16 vectors of 8")
    # Only the main thread listens for Ctrl-C.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(small, "among 16 vectors of 8, on another thread").result()
    report("among 10,000 vectors of 128", sides, count=10_000, length=128, k=10)


if __name__ == "__main__":
    main()
