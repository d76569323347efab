"""`serialize`, `deserialize` and pickle."""

import copy
import pickle
import shutil

import ferrule
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

X = np.array([[1, -2]], np.float32)
SCALARS = (
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.floats(allow_nan=False)
    | st.text()
    | st.binary()
)
VALUES = st.recursive(
    SCALARS,
    lambda items: st.lists(items) | st.lists(items).map(tuple) | st.dictionaries(st.text(), items),
    max_leaves=8,
)


def pickled(value):
    return pickle.loads(pickle.dumps(value))


def serialized(value):
    return ferrule.deserialize(ferrule.serialize(value))


@given(VALUES)
def test_serialized_value(value):
    assert repr(serialized(value)) == repr(value)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "complex64", "bool", "string"])
@pytest.mark.parametrize("duplicate", [serialized, pickled, copy.deepcopy])
def test_serialized_array(dtype, duplicate):
    strings = [["a", "\0"], ["", "é"]]
    x = ferrule.asarray(strings) if dtype == "string" else ferrule.asarray(X).cast(dtype)
    for source in (x, x.transpose().read_only(), x[:0], x[0, 1, ...]):
        restored = duplicate(source)
        assert (restored.dtype, restored.shape, restored.writable) == (dtype, source.shape, True)
        assert restored.tolist() == source.tolist()


def test_restored_values_do_not_share_the_data(model_path):
    data = bytearray(ferrule.serialize([X, ferrule.load(model_path)]))
    array, model = ferrule.deserialize(data)
    data[:] = bytes(len(data))
    assert array.tolist() == X.tolist()
    assert serialized(model).run(X, X)["class"].tolist() == [[0, 0]]


@pytest.mark.parametrize("duplicate", [serialized, pickled])
def test_serialized_module_and_function(module, fx, duplicate):
    assert duplicate(module).add(2, 3) == duplicate(fx.add)(2, b=3) == 5
    assert duplicate(module["norm"])(np.array([3.0, 4.0])) == 5


def test_pickles_in_another_process(run_program, module, wrapper_root):
    program = """
        import pickle, fixture
        print(pickle.dumps([fixture.add, fixture.Tracker.of]).hex())
    """
    generated = bytes.fromhex(run_program(program, wrapper_root))
    program = f"""
        import pickle
        module, add = pickle.loads({pickle.dumps([module, module["add"]])})
        typed, static = pickle.loads({generated})
        print(module.add(1, 2), add(3, 4), typed(5, 6), static([1.0, 2.0]).mean())
    """
    assert run_program(program, wrapper_root, prelude="") == "3 7 11 1.5\n"


def test_pickled_package_that_has_moved(run_program, generate, fixtures, tmp_path):
    root = generate(shutil.copy(fixtures / "libfixture.so", tmp_path))
    (tmp_path / "libfixture.so").replace(root / "fixture" / "libfixture.so")
    program = """
        import pickle, ferrule, fixture
        library = ferrule.load(fixture.__path__[0] + "/libfixture.so")
        print(pickle.dumps([library["add"], library]).hex())
    """
    data = bytes.fromhex(run_program(program, root, prelude=""))
    program = f"""
        import pickle
        add, library = pickle.loads({data})
        print(add(1, 2), library.name)
    """
    assert run_program(program, root.rename(tmp_path / "moved"), prelude="") == "3 fixture\n"


def test_serialized_model(run_program, model_path, tmp_path):
    moved = shutil.copy(model_path, tmp_path)
    data = pickle.dumps(ferrule.load(moved, threads=1))
    (tmp_path / model_path.name).unlink()
    program = f"""
        import pickle
        first = pickle.loads({data})
        one = ferrule.live()
        second = pickle.loads({data})
        assert ferrule.live() == one
        first.close()
        print(second.inputs[1].name, second.run([[3, 1]], [[1, 2]])["class"].tolist())
    """
    assert run_program(program, prelude="import ferrule\n") == "input.1 [[2.0, 0.0]]\n"


def test_pickled_typed_model(run_program, generate, model_path):
    program = """
        import pickle, small

        class Named(small.Model):
            def __init__(self, name):
                super().__init__(threads=1)
                self.name = name

        data = pickle.dumps(Named("first"))
        model = pickle.loads(data)
        print(model.name, model.run([[3, 1]], [[1, 2]]).class_.tolist())
        model.close()
        try:
            pickle.dumps(model)
        except ValueError as error:
            print("closed" in str(error), ferrule.live().objects)
    """
    assert run_program(program, generate(model_path)) == "first [[2.0, 0.0]]\nTrue 0\n"


def test_what_cannot_be_serialized(fx):
    for value in (fx.Tracker(), fx.Image(1, 1), fx.make_adder(1), ferrule.PackedFunc(len)):
        with pytest.raises(TypeError, match="cannot serialise"):
            ferrule.serialize(value)
        for duplicate in (copy.copy, pickle.dumps):
            with pytest.raises(TypeError, match=f"cannot pickle this {type(value).__name__}"):
                duplicate(value)


def test_damaged_data():
    data = ferrule.serialize({"x": X})
    for size in range(len(data)):
        with pytest.raises((ValueError, ferrule.Error)):
            ferrule.deserialize(data[:size])
    with pytest.raises(TypeError, match="str"):
        ferrule.deserialize("text")
