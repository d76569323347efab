"""Uses the generated wrappers and the stored values. With a path, it writes the pickle there."""

import pickle
import sys
from pathlib import Path

import affine
import ferrule
import numpy as np
import sampler


def raised(function, *args):
    try:
        function(*args)
    except Exception as error:
        return error
    return None


def scalars():
    assert sampler.add(40) == sampler.add(b=40, a=1) == 41
    assert sampler.choose(False, 255, 2**64 - 1) == 2**64 - 1
    assert sampler.greet("\U0001f642") == "Hi \U0001f642"
    assert sampler.tail(b"\1\0\2") == b"\0\2"
    assert sampler.exists("affine.onnx")
    assert isinstance(raised(sampler.add, 2**31), OverflowError)
    assert isinstance(raised(sampler.ramp, -1), ValueError)


def arrays():
    values = np.array([1, 2], np.float32)
    sampler.scale(values)
    assert sampler.dot(values, values) == sampler.dot(np.ones(2), np.full(2, 10.0)) == 20
    assert np.from_dlpack(sampler.flip(sampler.ramp(3))).tolist() == [2, 1, 0]
    assert sampler.labels(["a", "b"])[1] == "b"
    assert ferrule.ops.mul(values, values)[1] == 16
    with sampler.Signal(length=3, rate=8) as signal:
        assert isinstance(signal, ferrule.NDArray)
        assert (signal.rate, signal.shape) == (8, (3,))


def declared_types():
    assert sampler.largest({"a": 1, "b": 2}) == ("b", 2)
    assert sampler.other() is sampler.Border.MIRROR
    assert sampler.height(sampler.Peak(row=0, height=1.5)) == 1.5
    with sampler.Counter(start=1) as counter:
        counter.total = sampler.Counter.ten().total
        counter.add(2)
        assert counter.total == 12


def functions():
    assert sampler.find(sampler.ramp(4), lambda x: x > 1) == sampler.Peak(2, 2.0)
    assert sampler.find(sampler.ramp(4), lambda x: x > 9) is None
    assert sampler.adder(2)(3) == 5
    assert sampler.apply(len, "four") == 4
    assert isinstance(raised(sampler.apply, lambda x: 1 / x, 0), ZeroDivisionError)


def models():
    with affine.Model(threads=1) as model:
        assert model.run(x=[[1, 2]]).y[0, 1] == 5
        assert [port.name for port in model.untyped.inputs] == ["x"]
    assert sampler.predict(sampler.packed_model(), 3) == 7


def stored():
    array, function, model, values = (
        ferrule.deserialize(Path(f"{name}.bin").read_bytes())
        for name in ("array", "function", "model", "values")
    )
    assert array.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert function(2) == 3
    assert sampler.predict(model, 3) == 7
    assert values.pop("labels").tolist() == ["a", "b"]
    assert values.pop("module").name == "sampler"
    assert (
        values
        == sampler.clone(values)
        == {"scalars": [None, True, -1, 2**63, 0.5, "\xe9", b"\0", (1,)]}
    )

    array, function, untyped, model, typed = pickle.loads(Path("pickle.bin").read_bytes())
    assert array.tolist() == [0, 1, 2]
    assert function(2) == untyped(2) == 3
    assert model.run(x=[[1, 2]])["y"][0, 1] == typed.run(x=[[1, 2]]).y[0, 1] == 5


if len(sys.argv) > 1:
    untyped = ferrule.load("libsampler.so")["add"]
    kept = (sampler.ramp(3), sampler.add, untyped, ferrule.load("affine.onnx"), affine.Model())
    Path(sys.argv[1]).write_bytes(pickle.dumps(kept, protocol=4))
else:
    for part in (scalars, arrays, declared_types, functions, models, stored):
        part()
    print("passed")
