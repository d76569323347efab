"""Times models from Python, in Ferrule and in onnxruntime at its default optimisation level.

It prints one JSON object a line, and its progress to standard error. The sides take turns, with the
same inputs and thread count, and their results are compared first. Growth sets Ferrule at ten times
the batch beside ten times its own figure for the batch. The models are made once, under
build/bench/models.
"""

import argparse
import functools
import itertools
import json
import re
import statistics
import subprocess
import sys
import time

import numpy as np
from sides import SIDES, load, run_each
from subjects import BUILD, DEPLOYED, HERE, PLAIN, path_of

TENFOLD = "10 x the smaller batch"


def report(case, unit, samples):
    for side, values in samples.items():
        print(json.dumps({"case": case, "side": side, "unit": unit, "samples": values}), flush=True)
    medians = (f"{side} {statistics.median(values):,.1f}" for side, values in samples.items())
    print(f"{case} ({unit}): {', '.join(medians)}", file=sys.stderr, flush=True)


class Bench:
    """The cases of one model."""

    def __init__(self, name, options):
        self.subject = (PLAIN | DEPLOYED)[name]
        self.name, self.options, self.path = name, options, path_of(name)
        self.model = functools.cache(lambda side, threads: load(side, self.path, threads))

    def case(self, *parts):
        """The name of a case, or None if it is not wanted."""
        name = ", ".join([self.name, *parts])
        return name if re.search(self.options.only, name) else None

    def check(self, threads, inputs):
        # With more threads onnxruntime sums a forest in another order, and breaks ties otherwise.
        for feeds in inputs:
            expected = self.model("onnxruntime", 1).run(None, feeds)
            actual = self.model("ferrule", threads).run(feeds)
            self.subject.check(actual, expected)

    def seconds(self, side, threads, inputs, count):
        """The mean of some runs."""
        model, chosen = self.model(side, threads), itertools.islice(itertools.cycle(inputs), count)
        start = self.options.clock()
        run_each(side, model, chosen)
        return (self.options.clock() - start) / count

    def alternate(self, threads, turns):
        """Samples, in microseconds, for each (side, inputs) of `turns`."""
        counts, samples = [], [[] for _ in turns]
        for side, inputs in turns:
            self.seconds(side, threads, inputs, 2)  # Both sides plan their memory in these.
            counts.append(
                max(1, int(self.options.seconds / self.seconds(side, threads, inputs, 1)))
            )
        for _ in range(self.options.samples):
            for (side, inputs), count, found in zip(turns, counts, samples, strict=True):
                if threads > 1:
                    time.sleep(0.2)  # Until the other side's workers have stopped spinning.
                self.seconds(side, threads, inputs, 1)
                found.append(self.seconds(side, threads, inputs, count) * 1e6)
        return samples

    def load_seconds(self, side):
        start = self.options.clock()
        _model = load(side, self.path, 1)  # Freeing it is not timed.
        return self.options.clock() - start

    def peak(self, side, feeds):
        # Making the inputs in that process would leave free memory behind, for the model to reuse.
        BUILD.mkdir(parents=True, exist_ok=True)
        np.savez(BUILD / "inputs.npz", **feeds)
        command = [sys.executable, HERE / "sides.py", side, self.path, BUILD / "inputs.npz"]
        return float(subprocess.check_output(command))

    def compare(self, cases):
        for threads, (label, inputs) in itertools.product(self.options.threads, cases.items()):
            if case := self.case(label, f"{threads} thread{'s' * (threads > 1)}"):
                self.check(threads, inputs)
                samples = self.alternate(threads, [(side, inputs) for side in SIDES])
                report(case, "us", dict(zip(SIDES, samples, strict=True)))
        if case := self.case("load"):
            samples = {side: [] for side in SIDES}
            for _, side in itertools.product(range(self.options.samples), SIDES):
                samples[side].append(self.load_seconds(side) * 1e3)
            report(case, "ms", samples)
        for label, (feeds, *others) in cases.items():
            if not others and (case := self.case(label, "peak memory")):
                report(case, "MB", {side: [self.peak(side, feeds)] for side in SIDES})

    def grow(self, label, small, large):
        if case := self.case(label, "growth of time"):
            self.check(1, [large])
            once, tenfold = self.alternate(1, [("ferrule", [small]), ("ferrule", [large])])
            report(case, "us", {"ferrule": tenfold, TENFOLD: [10 * each for each in once]})
        if case := self.case(label, "growth of peak memory"):
            peaks = {side: [self.peak(side, large)] for side in SIDES}
            report(case, "MB", peaks | {TENFOLD: [10 * self.peak("ferrule", small)]})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the cases to run")
    parser.add_argument("--samples", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=0.1, help="the length of one sample")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument(
        "--cpu-time",
        dest="clock",
        action="store_const",
        const=time.thread_time,
        default=time.perf_counter,
        help="count the calling thread's time, for one thread on a busy machine",
    )
    parser.add_argument("--models", nargs="+", default=PLAIN, choices=PLAIN | DEPLOYED)
    parser.add_argument(
        "--deployed",
        dest="models",
        action="store_const",
        const=DEPLOYED,
        help="the quantised, optimised and text models",
    )
    options = parser.parse_args()
    for name in options.models:
        bench = Bench(name, options)
        first_input = bench.model("ferrule", 1).inputs[0].name
        bench.compare(bench.subject.cases(first_input))
        if bench.subject.growth:
            bench.grow(*bench.subject.growth(first_input))


if __name__ == "__main__":
    main()
