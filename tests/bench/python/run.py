"""Times calls from Python through Ferrule's generated wrapper, nanobind, pybind11 and tvm-ffi.

It prints one JSON object a line. Every side keeps the GIL, but for long calls, and its results
are checked first.
"""

import argparse
import importlib
import importlib.util
import json
import shutil
import subprocess
import sys
import threading
import time
import timeit
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import ferrule
import long_calls
import numpy as np
from ferrule_generator.languages import LANGUAGES, name_packages
from ferrule_generator.signature import reader

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[2] / "build" / "bench" / "python"
FUNCTIONS = ("add", "add_first", "ramp", "sum_calls")
CALLBACKS = 1000


def build(jobs):
    configure = ["cmake", "-S", HERE, "-B", BUILD, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release"]
    configure += [f"-DPython_EXECUTABLE={sys.executable}"]
    configure += [f"-DCMAKE_PREFIX_PATH={Path(ferrule.__file__).parent}"]
    subprocess.run(configure, check=True, stdout=sys.stderr)
    subprocess.run(["cmake", "--build", BUILD, "-j", str(jobs)], check=True, stdout=sys.stderr)

    library = BUILD / "libwith_ferrule.so"
    package = name_packages(reader.parse(ferrule.load(library).signature))["python"]
    for name, text in LANGUAGES["python"].generate(package).items():
        (BUILD / name).parent.mkdir(exist_ok=True)
        (BUILD / name).write_text(text, encoding="utf-8")
    shutil.copy(library, BUILD / package.namespace / package.payload)


def load_sides():
    import tvm_ffi

    sys.path.insert(0, str(BUILD))
    names = ("ferrule", "nanobind", "pybind11")
    sides = {name: importlib.import_module(f"with_{name}") for name in names}
    module = tvm_ffi.load_module(str(BUILD / "libwith_tvm_ffi.so"))
    functions = {name: module[name] for name in FUNCTIONS}
    for function in functions.values():
        function.release_gil = False
    return sides | {"tvm-ffi": SimpleNamespace(module=module, **functions)}


def on_threads(number, work, subject, count=50_000):
    """Nanoseconds for one call, when each thread makes `count` of them."""
    threads = [threading.Thread(target=work, args=(subject, count)) for _ in range(number)]
    start = time.perf_counter()
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return (time.perf_counter() - start) * 1e9 / (number * count)


class Bench:
    def __init__(self, options):
        self.options = options
        self.clock = time.thread_time if options.cpu_time else time.perf_counter

    def report(self, case, unit, measures):
        """Takes the sides' samples in turn, so that a busy moment slows them all."""
        samples = {side: [] for side in measures}
        for _ in range(self.options.samples):
            for side, measure in measures.items():
                samples[side].append(round(measure(), 3))
        for side, values in samples.items():
            line = {"case": case, "side": side, "unit": unit, "samples": values}
            print(json.dumps(line), flush=True)

    def timer(self, function, arguments, operations=1, form="f({})"):
        """Nanoseconds for one operation. The call is written out, and all its names are locals."""
        names = ", ".join(f"x{i}" for i in range(len(arguments)))
        timer = timeit.Timer(
            "; ".join([form.format(names)] * 10),
            f"f, {names} = values",
            self.clock,
            {"values": (function, *arguments)},
        )
        timer.timeit(10)
        loops = max(1, int(self.options.seconds / max(timer.timeit(20) / 20, 1e-8)))
        return lambda: timer.timeit(loops) * 1e9 / (10 * loops * operations)

    def calls(self, case, sides, name, arguments, check, operations=1):
        timers = {}
        for side, module in sides.items():
            function = getattr(module, name)
            if not check(function(*arguments)):
                raise SystemExit(f"{side} gave a wrong result for {case}")
            timers[side] = self.timer(function, arguments, operations)
        self.report(case, "ns", timers)

    def three_arrays(self, case, sides, zeros):
        a, b, out = zeros(), zeros(), zeros()
        a[0], b[0] = 1, 2

        def check(_):
            total, out[0] = float(out[0]), 0
            return total == 3

        self.calls(case, sides, "add_first", (a, b, out), check)

    def classes(self, sides):
        """Ferrule's `add` is timed beside its members, as the cost of a call without an object."""
        counters = {side: module.Counter(2) for side, module in sides.items()}
        if any((each.plus(3), each.value) != (5, 2) for each in counters.values()):
            raise SystemExit("a Counter gave a wrong result")
        for case, form in (("method", "f.plus({})"), ("property", "f.value")):
            timers = {side: self.timer(each, (3,), form=form) for side, each in counters.items()}
            timers["free function"] = self.timer(sides["ferrule"].add, (2, 3))
            self.report(case, "ns", timers)
        self.calls("make and drop an object", sides, "Counter", (2,), lambda made: made.value == 2)

        timers = {}
        for side, module in sides.items():

            class Next(module.Step):
                def apply(self, i):
                    return i + 1

            if module.sum_steps(Next(), CALLBACKS) != sum(range(1, CALLBACKS + 1)):
                raise SystemExit(f"{side} gave a wrong result for an override")
            timers[side] = self.timer(module.sum_steps, (Next(), CALLBACKS), CALLBACKS)
        self.report("override", "ns", timers)

        def work(counter, count):
            for _ in range(count):
                counter.plus(3)

        measures = {side: partial(on_threads, 2, work, each) for side, each in counters.items()}
        measures["one thread"] = partial(on_threads, 1, work, counters["ferrule"])
        self.report("two threads, one const method", "ns", measures)

    def containers(self, sides):
        doubles = [float(i) for i in range(100_000)]
        counts = {f"word {i:04}": i for i in range(1000)}
        self.calls("100,000 doubles in", sides, "last_double", (doubles,), doubles[-1].__eq__)
        self.calls("100,000 doubles out", sides, "make_doubles", (100_000,), doubles.__eq__)
        self.calls("a map of 1,000 strings in", sides, "last_count", (counts,), (999).__eq__)

    def shared_array(self, sides):
        """Two threads pass one array. They take turns with the GIL, so this shows contention."""
        x = np.zeros(8, np.float32)

        def work(function, count):
            for _ in range(count):
                function(x, x, x)

        measures = {name: partial(on_threads, 2, work, s.add_first) for name, s in sides.items()}
        self.report("two threads, one array", "ns", measures)

    def imports(self):
        """tvm_ffi imports torch and ml_dtypes if it can. Hiding them leaves its own cost."""

        def measure(name):
            program = (
                "import sys, time; sys.modules['torch'] = sys.modules['ml_dtypes'] = None; "
                f"clock = time.{self.clock.__name__}; start = clock(); import {name}; "
                "print((clock() - start) * 1e3)"
            )
            return float(subprocess.check_output([sys.executable, "-c", program]))

        measures = {"ferrule": lambda: measure("ferrule"), "tvm-ffi": lambda: measure("tvm_ffi")}
        self.report("import", "ms", measures)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=15)
    parser.add_argument("--seconds", type=float, default=0.03, help="the length of a sample")
    parser.add_argument("--jobs", type=int, default=2, help="for the build")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    parser.add_argument("--no-torch", action="store_true", help="leave out the torch case")
    options = parser.parse_args()
    if options.no_torch:
        sys.modules["torch"] = None
    build(options.jobs)
    bench, sides = Bench(options), load_sides()

    bench.calls("add", sides, "add", (2, 3), lambda result: result == 5)
    bench.three_arrays("three NumPy arrays", sides, lambda: np.zeros(256, np.float32))
    # Untouched pages cost no memory.
    only_ours = {"ferrule": sides["ferrule"]}
    bench.three_arrays("three 1 KB arrays", only_ours, lambda: np.zeros(2**8, np.float32))
    bench.three_arrays("three 1 GB arrays", only_ours, lambda: np.zeros(2**28, np.float32))
    if options.no_torch or importlib.util.find_spec("torch") is None:
        print("left out: three torch tensors, which needs torch", file=sys.stderr)
    else:
        import torch

        bench.three_arrays("three torch tensors", sides, lambda: torch.zeros(256))

    def is_ramp(result):
        return np.from_dlpack(result).tolist() == [0, 1, 2, 3]

    bench.calls("return a small array", sides, "ramp", (4,), is_ramp)
    for case, count in (("callback", CALLBACKS), ("pass a callback and call it once", 1)):
        total = sum(range(1, count + 1))
        bench.calls(case, sides, "sum_calls", (lambda i: i + 1, count), total.__eq__, count)
    pair = {name: sides[name] for name in ("ferrule", "nanobind")}
    bench.containers(pair)
    bench.classes(pair)
    long_calls.report(bench, sides["ferrule"])
    bench.shared_array(sides)
    bench.imports()


if __name__ == "__main__":
    main()
