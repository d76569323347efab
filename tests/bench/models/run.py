"""Times models from Python, in Ferrule and in onnxruntime at its default optimisation level.

It prints one JSON object a line. The sides take turns, with the same inputs and thread count, and
their results are compared first. The models are made once, under build/bench/models.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import ferrule
import numpy as np
import onnxruntime

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[2] / "build" / "bench" / "models"
sys.path.append(str(HERE.parents[1] / "onnx"))

import zoo  # noqa: E402
from graphs import assert_outputs  # noqa: E402

SIDES = ("ferrule", "onnxruntime")
ESTIMATORS = ("linear", "forest", "boosting", "svm", "mlp")
NETWORKS = ("minilm", "resnet18", "resnet50", "squeezenet", "shufflenet")


def fit(name):
    """A classifier with scikit-learn's defaults, whose scores are an array rather than maps."""
    from sklearn import ensemble, linear_model, neural_network, svm

    estimator = {
        "linear": linear_model.LogisticRegression,
        "forest": ensemble.RandomForestClassifier,
        "boosting": ensemble.GradientBoostingClassifier,
        "svm": svm.SVC,
        "mlp": neural_network.MLPClassifier,
    }[name](random_state=0)
    x, y, _ = zoo.table(2000)
    return zoo.from_sklearn(estimator, x, y, zipmap=False)


def path_of(name):
    if name == "minilm":
        return zoo.minilm_path()
    path = BUILD / f"{name}.onnx"
    if not path.exists():
        make = fit if name in ESTIMATORS else zoo.light
        model = zoo.resnet18() if name == "resnet18" else make(name)
        BUILD.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_bytes(model.SerializeToString())
        path.with_suffix(".part").replace(path)
    return path


def inputs_of(name, first_input):
    """Each case's label and inputs."""
    if name in ESTIMATORS:
        sizes = {"1 row": 1, "10,000 rows": 10_000, "100,000 rows": 100_000}
        return {label: {"x": zoo.table(rows, seed=1)[0]} for label, rows in sizes.items()}
    if name == "minilm":
        return {f"{length} tokens": zoo.tokens(length) for length in (16, 128)}
    sizes = {"1 image": 1, "10 images": 10} if name == "resnet18" else {"1 image": 1}
    return {label: {first_input: zoo.pixels(batch)} for label, batch in sizes.items()}


def load(side, path, threads):
    if side == "ferrule":
        return ferrule.load(path, threads=threads)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def timer(side, model, feeds, clock):
    """A function that gives the mean seconds of some runs."""
    run = model.run
    arguments = (feeds,) if side == "ferrule" else (None, feeds)

    def measure(count):
        start = clock()
        for _ in range(count):
            run(*arguments)
        return (clock() - start) / count

    return measure


def report(case, unit, samples):
    for side in SIDES:
        line = {"case": case, "side": side, "unit": unit, "samples": samples[side]}
        print(json.dumps(line), flush=True)


def time_runs(case, models, feeds, threads, options):
    timers = {side: timer(side, models[side], feeds, options.clock) for side in SIDES}
    counts = {side: max(1, int(options.seconds / timers[side](2))) for side in SIDES}
    samples = {side: [] for side in SIDES}
    for _ in range(options.samples):
        for side in SIDES:
            if threads > 1:
                time.sleep(0.2)  # Until the other side's workers have stopped spinning.
            timers[side](1)
            samples[side].append(timers[side](counts[side]) * 1e6)
    report(case, "us", samples)


def time_loads(name, path, options):
    samples = {side: [] for side in SIDES}
    for _ in range(options.samples):
        for side in SIDES:
            start = options.clock()
            model = load(side, path, 1)
            samples[side].append((options.clock() - start) * 1e3)
            del model
    report(f"{name}, load", "ms", samples)


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def print_peak(side, path, inputs):
    """How far a new process's peak rises to load a model and run it twice."""
    feeds = dict(np.load(inputs))
    Path("/proc/self/clear_refs").write_text("5")
    before = peak_megabytes()
    timer(side, load(side, path, 1), feeds, time.perf_counter)(2)
    print(peak_megabytes() - before)


def measure_peaks(case, path, feeds):
    # Making the inputs in that process would leave free memory behind, for the model to reuse.
    arguments = path, BUILD / "inputs.npz"
    BUILD.mkdir(parents=True, exist_ok=True)
    np.savez(arguments[1], **feeds)
    command = [sys.executable, __file__, "--peak"]
    samples = {s: [float(subprocess.check_output([*command, s, *arguments]))] for s in SIDES}
    report(f"{case}, peak memory", "MB", samples)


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
    parser.add_argument("--models", nargs="+", default=ESTIMATORS + NETWORKS)
    parser.add_argument("--peak", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peak:
        return print_peak(*options.peak)

    wanted = re.compile(options.only).search
    for name in options.models:
        path = path_of(name)
        # With more threads onnxruntime sums a forest in another order, and breaks ties otherwise.
        reference = load("onnxruntime", path, 1)
        for threads in options.threads:
            models = {side: load(side, path, threads) for side in SIDES}
            first_input = models["ferrule"].inputs[0].name
            for label, feeds in inputs_of(name, first_input).items():
                case = f"{name}, {label}, {threads} thread{'s' * (threads > 1)}"
                if wanted(case):
                    expected = reference.run(None, feeds)
                    assert_outputs(models["ferrule"].run(feeds), expected, rtol=1e-3, atol=1e-4)
                    time_runs(case, models, feeds, threads, options)
        if wanted(f"{name}, load"):
            time_loads(name, path, options)
        for label, feeds in inputs_of(name, first_input).items():
            if wanted(f"{name}, {label}, peak memory"):
                measure_peaks(f"{name}, {label}", path, feeds)


if __name__ == "__main__":
    main()
