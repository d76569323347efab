"""Native errors as exceptions."""

import pickle

import ferrule
import pytest


def test_error_kinds(fx):
    expected = {
        "invalid_argument": ValueError,
        "out_of_range": IndexError,
        "bad_alloc": MemoryError,
    }
    for how, exception in (expected | {"naïve 😀": ferrule.Error}).items():
        with pytest.raises(exception) as caught:
            fx.fail(how)
        assert caught.type is exception
    assert "naïve 😀" in str(caught.value)


def test_custom_kind(fx):
    with pytest.raises(ferrule.Error, match="a kind of our own") as caught:
        fx.fail("custom")
    assert pickle.loads(pickle.dumps(caught.value)).kind == caught.value.kind == "custom"


def test_foreign_exception(fx):
    with pytest.raises(ferrule.Error):
        fx.fail("integer")


def test_dependency_exception(fx, run_program):
    expected = {
        "invalid_argument": ValueError,
        "out_of_range": IndexError,
        "bad_alloc": MemoryError,
        "integer": ferrule.Error,
        "its own": ferrule.Error,
    }
    for kind, exception in expected.items():
        with pytest.raises(exception) as caught:
            fx.dependency_throw(kind)
        assert caught.type is exception
    assert "its own" in str(caught.value)
    assert (fx.dependency_code(), fx.uncaught()) == (7, (0, 0))

    first_throw = """
        try:
            fx.dependency_throw("invalid_argument")
        except ValueError as error:
            print(error)
    """
    assert "the dependency's invalid_argument" in run_program(first_throw)


def test_failed_allocation():
    with pytest.raises(MemoryError):
        ferrule.NDArray.zeros(2**60, "uint8")
