"""Runs the node cases of the installed `onnx` package through Ferrule's Python API.

As a script it reports the cases whose names match a regular expression:

    python tests/onnx/conformance.py [PATTERN]
"""

import collections
import dataclasses
import enum
import os
import pickle
import re
import sys
import tempfile
import warnings
from pathlib import Path

import ferrule
import numpy as np
import onnx

CACHE = Path(__file__).parents[2] / "build" / f"onnx-{onnx.__version__}-node-cases.v1.pickle"

RANDOM_OPERATORS = {
    "Bernoulli",
    "Multinomial",
    "RandomNormal",
    "RandomNormalLike",
    "RandomUniform",
    "RandomUniformLike",
}


@dataclasses.dataclass(frozen=True)
class Case:
    name: str
    model: bytes
    data_sets: list  # of (inputs by name, outputs by name)
    rtol: float
    atol: float
    random: bool  # Only the shapes and dtypes of the outputs are specified.


class Verdict(enum.Enum):
    PASSED = "passed"
    REFUSED = "refused"
    WRONG = "wrong"


def plain(value):
    """A case's value as a user would hold it: an array, a list of them, or None."""
    if value is None:
        return None
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, onnx.TensorProto):
        return onnx.numpy_helper.to_array(value)
    return np.asarray(value)


def is_random(case):
    nodes = case.model.graph.node
    if nodes[0].op_type == "Dropout":
        inputs = case.data_sets[0][0]
        return len(inputs) == 3 and bool(inputs[2]) and bool(inputs[1] > 0)
    return any(node.op_type in RANDOM_OPERATORS for node in nodes)


def collect():
    from onnx.backend.test.case.node import collect_testcases

    def named(infos, values):
        return {info.name: plain(value) for info, value in zip(infos, values, strict=True)}

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = collect_testcases(None)
    for case in found:
        graph = case.model.graph
        data_sets = [(named(graph.input, x), named(graph.output, y)) for x, y in case.data_sets]
        model = case.model.SerializeToString()
        yield case.name, model, data_sets, case.rtol, case.atol, is_random(case)


def cases():
    """Every node case. Building them takes ten seconds, so they are kept under build/."""
    if not CACHE.exists():
        CACHE.parent.mkdir(parents=True, exist_ok=True)
        partial = CACHE.with_suffix(f".{os.getpid()}")
        partial.write_bytes(pickle.dumps(list(collect())))
        partial.replace(CACHE)
    return [Case(*fields) for fields in pickle.loads(CACHE.read_bytes())]


def load(model, **options):
    """Loads a serialised model by way of a file, as `ferrule.load` takes it."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        path.write_bytes(model)
        return ferrule.load(path, **options)


def assert_same(actual, expected, rtol, atol, values=True):
    """Asserts that a result has the expected structure, dtype, shape and, if asked, values."""
    if expected is None:
        assert actual is None, "expected an empty optional"
        return
    if isinstance(expected, list):
        assert isinstance(actual, list), "expected a sequence"
        for item, expected_item in zip(actual, expected, strict=True):
            assert_same(item, expected_item, rtol, atol, values)
        return
    actual = np.asarray(actual)
    assert actual.shape == expected.shape, f"shape {actual.shape}, expected {expected.shape}"
    if expected.dtype.kind in "OUT":
        assert actual.tolist() == expected.tolist(), f"{actual!r}, expected {expected!r}"
        return
    assert actual.dtype == expected.dtype, f"dtype {actual.dtype}, expected {expected.dtype}"
    if not values:
        return
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(actual, expected)
        return
    if expected.dtype.name == "bfloat16":
        # ONNX's own runner allows two units in the last place of this type.
        rtol = max(rtol, 2**-6)
    wide = np.complex128 if expected.dtype.kind == "c" else np.float64
    np.testing.assert_allclose(actual.astype(wide), expected.astype(wide), rtol=rtol, atol=atol)


def judge(case):
    """Runs a case, and gives its verdict with the reason for it."""
    try:
        model = load(case.model, threads=1)
    except ferrule.Error as error:
        clear = re.search("not supported|unsupported", str(error), re.IGNORECASE)
        return Verdict.REFUSED if clear else Verdict.WRONG, str(error)
    try:
        # The second run reuses the memory and the plan of the first.
        for inputs, outputs in case.data_sets * 2:
            results = model.run(inputs)
            for name, expected in outputs.items():
                assert_same(results[name], expected, case.rtol, case.atol, not case.random)
    except ferrule.Error as error:
        return Verdict.REFUSED if "not supported" in str(error) else Verdict.WRONG, str(error)
    except (AssertionError, TypeError, ValueError, IndexError) as error:
        return Verdict.WRONG, f"{type(error).__name__}: {error}"
    return Verdict.PASSED, ""


def main(pattern=""):
    totals = collections.Counter()
    for case in cases():
        if re.search(pattern, case.name):
            verdict, reason = judge(case)
            totals[verdict] += 1
            if verdict is not Verdict.PASSED:
                print(verdict.value, case.name, " ".join(reason.split())[:300], flush=True)
    print(", ".join(f"{totals[verdict]} {verdict.value}" for verdict in Verdict))
    return 1 if totals[Verdict.WRONG] else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
