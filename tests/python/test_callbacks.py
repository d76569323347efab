"""Functions as values."""

import functools
import gc
import json
import threading
import traceback
import weakref

import ferrule
import pytest


def test_callback(fx):
    for callback in (lambda x: x + 1, (1).__add__, functools.partial(fx.add, 1), fx.make_adder(1)):
        assert fx.apply(callback, 2) == fx.apply_quick(callback, 2) == 3
    assert fx.apply(abs, -2) == fx.apply(fx.echo_int8, 2) == fx.apply_optional(None, 2) == 2
    assert fx.apply_packed(str, 1) == "1"


def test_callback_types(fx):
    seen = []
    assert fx.visit_peak(lambda *args: seen.extend(args) or (4, 2.0)) == fx.Peak(4, 2.0)
    assert seen == [fx.Peak(3, 1.5), fx.Border(-5), "café"]
    for result in ("1", None, object()):
        with pytest.raises(TypeError, match="int64"):
            fx.apply(lambda _, result=result: result, 0)
    with pytest.raises(TypeError, match="'callback'"):
        fx.apply(1, 1)


def test_unwanted_result_is_dropped(fx):
    assert fx.Probe().read_with(object) is None


def test_array_kept_by_a_callback(fx):
    kept = []
    assert fx.visit_array(lambda array: kept.append(array) or array.numpy() * 2) == 12
    assert kept[0].tolist() == [1, 2, 3]


class Unprintable(BaseException):
    def __str__(self):
        raise RuntimeError


@pytest.mark.parametrize("kind", [KeyError, KeyboardInterrupt, StopIteration, Unprintable])
def test_callback_error(fx, kind):
    error = kind("bad \ud800")

    def thrower(_):
        raise error

    before = fx.destructors_run()
    calls = (
        fx.apply_witnessed,
        lambda f: fx.call_on_threads(f, 2, 3),
        lambda f: fx.apply(lambda x: fx.apply(f, x), 0),
    )
    for call in calls:
        with pytest.raises(kind) as caught:
            call(thrower)
        assert caught.value is error
    assert fx.destructors_run() == before + 1
    assert traceback.extract_tb(error.__traceback__)[-1].name == "thrower"
    assert kind.__name__ in fx.error_of(thrower)


def test_callback_on_threads(fx):
    threads = []
    assert fx.call_on_threads(lambda i: threads.append(threading.get_ident()) or 1, 4, 1000) == 4000
    assert len(threads) == 4000
    assert threading.get_ident() not in threads


def test_dependency_callback(fx, run_program):
    assert fx.dependency_apply(lambda x: x + 1, 2) == 3
    error = KeyError("through the dependency")

    def thrower(_):
        raise error

    with pytest.raises(KeyError) as caught:
        fx.dependency_apply(thrower, 0)
    assert caught.value is error
    assert fx.uncaught() == (0, 0)

    first_throw = """
        try:
            fx.dependency_apply(lambda x: 1 // x, 0)
        except ZeroDivisionError:
            print(fx.uncaught())
    """
    assert run_program(first_throw) == "(0, 0)\n"


def test_thread_local_callback(fx):
    seen, made = [], weakref.WeakSet()

    def make():
        def callback(x):
            return x

        made.add(callback)
        seen.append(-1)
        return callback

    fx.keep_on_threads(lambda i: seen.append(i) or i, 16)
    fx.keep_results_on_threads(make, 16)
    gc.collect()
    assert (sorted(seen), len(made)) == ([-1] * 16 + list(range(16)), 0)


def test_stored_callback(fx):
    for drop in (fx.drop_stored, fx.drop_stored_on_thread):

        def double(x):
            return 2 * x

        watcher = weakref.ref(double)
        fx.store(double)
        del double
        gc.collect()
        assert fx.call_stored(4) == 8
        drop()
        assert watcher() is None


def test_returned_function(fx):
    with fx.compose(fx.make_adder(1), lambda x: x * 10) as composed:
        assert isinstance(composed, ferrule.PackedFunc)
        assert composed(2) == 21
        assert json.loads(composed.signature)[0]["result"] == "int64"
        with pytest.raises(TypeError):
            composed("2")
    with pytest.raises(ValueError, match="closed"):
        composed(2)
    assert fx.echo_function(len) is len
    assert ferrule.PackedFunc(len)("abc") == 3


def test_nested_callbacks(fx):
    def count_down(n):
        return 1 + fx.apply(count_down, n - 1) if n else 0

    assert count_down(50) == 50


def test_endless_recursion(fx):
    def forever(n):
        return fx.apply(forever, n)

    with pytest.raises((ferrule.Error, RecursionError)):
        forever(0)
    assert fx.apply(abs, -1) == 1


def test_registered_function(fx):
    ferrule.register_function("tests.triple", lambda x: 3 * x)
    assert fx.call_registered("tests.triple", 2) == ferrule.lookup_function("tests.triple")(2) == 6
    ferrule.register_function("tests.triple", None)
    with pytest.raises(ferrule.UnknownNameError, match=r"tests\.triple"):
        fx.call_registered("tests.triple", 2)
    with pytest.raises(TypeError, match="callable"):
        ferrule.register_function("tests.triple", 3)
