"""The two runtimes behind one interface.

As a script it prints the megabytes by which a new process's peak memory rises to load a model and
run it twice: `sides.py SIDE MODEL INPUTS.npz`.
"""

import re
import sys
from pathlib import Path

import ferrule
import numpy as np
import onnxruntime

SIDES = ("ferrule", "onnxruntime")


def load(side, path, threads):
    if side == "ferrule":
        return ferrule.load(path, threads=threads)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def run_each(side, model, inputs):
    """Runs a model on each of some inputs, as a user of that side would."""
    run = model.run
    if side == "ferrule":
        for feeds in inputs:
            run(feeds)
    else:
        for feeds in inputs:
            run(None, feeds)


def peak_megabytes():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def main(side, path, inputs):
    feeds = dict(np.load(inputs, allow_pickle=True))
    Path("/proc/self/clear_refs").write_text("5")
    before = peak_megabytes()
    run_each(side, load(side, path, 1), [feeds, feeds])
    print(peak_megabytes() - before)


if __name__ == "__main__":
    main(*sys.argv[1:])
