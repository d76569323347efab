"""Marshalling, in both directions."""

import collections
import dataclasses
import enum
import math
import struct
import types
from datetime import timedelta

import ferrule
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

LIMITS = {f"int{bits}": (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for bits in (8, 16, 32, 64)}
LIMITS |= {f"uint{bits}": (0, 2**bits - 1) for bits in (8, 16, 32, 64)}


def test_add(fx):
    assert fx.add(2, 3) == 5
    assert fx.add(-(2**40), 2**31) == 2**31 - 2**40
    assert fx.nothing() is None
    assert fx.echo_bool(True) is True


def test_integer_limits(fx):
    for name, limits in LIMITS.items():
        assert tuple(map(getattr(fx, f"echo_{name}"), limits)) == limits


def test_integer_out_of_range(fx):
    for name, (low, high) in LIMITS.items():
        for value in (low - 1, high + 1, high + 6, 10**5000):
            with pytest.raises(OverflowError, match=f"echo_{name}: argument 'value'"):
                getattr(fx, f"echo_{name}")(value)


def test_floats_round_trip(fx):
    for value in (0.0, -0.0, 0.1, 5e-324, math.inf, -math.inf, math.nan):
        assert struct.pack("d", fx.echo_float64(value)) == struct.pack("d", value)
    assert fx.echo_float32(0.1) == float(np.float32(0.1))
    assert fx.echo_float64(3) == 3.0
    with pytest.raises(OverflowError):
        fx.echo_float32(1e300)


def test_numpy_scalars(fx):
    assert fx.add(np.int32(2), np.uint64(3)) == 5
    assert fx.echo_float64(np.float32(1.5)) == fx.echo_float64(np.float64(1.5)) == 1.5
    assert fx.echo_bool(np.True_) is True
    assert fx.echo_string(np.str_("a")) == "a"
    with pytest.raises(TypeError):
        fx.add(np.float32(1), 1)
    with pytest.raises(TypeError, match="dtype"):
        fx.echo_float64(np.longdouble(1))


@pytest.mark.parametrize(
    "time", [np.timedelta64(5, "Y"), np.timedelta64(5, "ns"), np.datetime64(5, "ns")], ids=repr
)
def test_times_are_not_numbers(fx, time):
    def assign(value):
        ferrule.NDArray.zeros(1, "int64")[0] = value

    uses = (
        *(fx.echo_int64, fx.echo_float64, fx.echo_optional, fx.echo_any, fx.echo_border, assign),
        lambda x: fx.echo_list([x]),
        lambda x: fx.echo_int_map({x: ""}),
        lambda x: fx.echo_peak((x, 1.0)),
        lambda x: fx.sum([x]),
        lambda x: fx.apply(lambda _: x, 0),
        lambda x: fx.echo_array(np.array([x])),
        lambda x: ferrule.asarray([x], "complex64"),
        lambda x: ferrule.NDArray.zeros(x),
    )
    for use in uses:
        with pytest.raises(TypeError, match=r"timedelta64|datetime64"):
            use(time)


def test_masked_scalar(fx):
    for use in (fx.echo_float64, lambda x: fx.sum([1.0, x]), ferrule.asarray):
        with pytest.raises(TypeError, match="mask"):
            use(np.ma.masked)


def test_strings_round_trip(fx):
    for text in ("", "a\0b", "café 模型 😀", "x" * 100_000):
        assert fx.echo_string(text) == text
        assert fx.byte_count(text) == len(text.encode())


def test_invalid_utf8(fx):
    with pytest.raises(ValueError, match="UTF-8"):
        fx.decode(b"\xff")
    with pytest.raises(UnicodeEncodeError, match="echo_string: argument 'value'"):
        fx.echo_string("\ud800")


def test_bytes_round_trip(fx):
    for data in (b"", bytes(range(256))):
        assert fx.echo_bytes(data) == fx.echo_bytes(bytearray(data)) == data
    assert fx.echo_bytes(memoryview(b"abcd")[::2]) == b"ac"


def test_wrong_count(fx):
    for arguments in ((1,), (1, 2, 3), range(2000)):
        with pytest.raises((TypeError, ValueError), match="argument"):
            fx.add(*arguments)
    with pytest.raises(TypeError, match=r"add.*'b'"):
        fx.add(1)


def test_wrong_type(fx):
    for value in ("2", 2.0, None, True, [2]):
        with pytest.raises(TypeError, match="add: argument 'b': expected int64"):
            fx.add(1, value)
    with pytest.raises(TypeError, match=r"add: argument 'b': .*set"):
        fx.add(1, {2})
    with pytest.raises(TypeError, match=r"add: argument 'a': .*type object"):
        fx.add(b=1, a=object())


def test_defaults(fx):
    assert fx.greet("Ada") == "Hello, Ada!"
    assert fx.clamp(0) == float(np.float32(0.1))
    assert fx.weigh() == 3.0


def test_named_arguments(fx):
    assert fx.greet(greeting="Hi", name="Bo") == "Hi, Bo!"
    assert fx.greet("Bo", times=2) == "Hello, Bo!" * 2
    assert fx.default(**{"lambda": 2, "in": 5}) == 3
    with pytest.raises(TypeError, match="colour"):
        fx.greet("Bo", colour=1)
    with pytest.raises(TypeError, match="name"):
        fx.greet("Bo", name="Cy")


def test_optionals(fx):
    assert [fx.echo_optional(), fx.echo_optional(None), fx.echo_optional(0)] == [None, None, 0]
    assert [fx.optional_size(), fx.optional_size(np.zeros(2, np.float32))] == [-1, 2]


def test_lists(fx):
    for items in ([0, 1], (0, 1), range(2), collections.deque([0, 1])):
        assert fx.echo_list(items) == [0, 1]
    assert fx.echo_list([]) == []
    assert fx.echo_bools([True, False]) == [True, False]
    assert fx.echo_strings(["", "😀"]) == ["", "😀"]
    with pytest.raises(TypeError, match="item 1"):
        fx.echo_list([1, "2"])
    with pytest.raises(TypeError):
        fx.echo_strings("ab")


def test_maps(fx):
    assert fx.echo_map({"b": 1.0, "a": 2.0}) == {"a": 2.0, "b": 1.0}
    assert fx.echo_int_map(types.MappingProxyType({-1: "x"})) == {-1: "x"}
    ordered = collections.OrderedDict(a=1, b=2)
    ordered.move_to_end("a")
    assert list(fx.echo_any(ordered)) == ["b", "a"]
    with pytest.raises(TypeError, match="key"):
        fx.echo_map({1: 1.0})


def test_tuples(fx):
    assert fx.echo_tuple((1, "a", 2.5)) == fx.echo_tuple([1, "a", 2.5]) == (1, "a", 2.5)
    with pytest.raises(TypeError, match="3 items"):
        fx.echo_tuple((1, "a"))


def test_enums(fx):
    assert issubclass(fx.Border, enum.Enum)
    assert fx.echo_border(fx.Border(-5)) is fx.echo_border("wrap") is fx.Border(-5)
    assert fx.echo_border() is fx.Border(1)
    with pytest.raises(TypeError, match="Border"):
        fx.echo_border(fx.ColorSpace(1))
    with pytest.raises(ValueError, match="Border"):
        fx.undeclared_border()


def test_records(fx):
    peak = fx.Peak(row=2, height=0.5)
    assert dataclasses.is_dataclass(peak)
    assert fx.echo_peak(peak) == fx.echo_peak({"height": 0.5, "row": 2}) == peak
    assert fx.find_peaks([0, 2, 1]) == [fx.Peak(1, 2.0)]
    report = fx.Report("t", 2**64 - 1, fx.Border(1), None, [peak], {"g": [1]}, (True, 0.5), b"\0")
    assert fx.echo_report(report) == report
    with pytest.raises(TypeError, match="field 'row'"):
        fx.echo_peak(fx.Peak("2", 0.5))
    with pytest.raises(TypeError, match="Peak"):
        fx.echo_peak(fx.Tree(1, []))


INT64 = st.integers(-(2**63), 2**63 - 1)
TYPED = st.dictionaries(st.text(), st.lists(st.none() | st.tuples(INT64, st.floats(), st.text())))
KEYS = st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.text() | st.binary()
#: A double holds every microsecond of these.
DURATIONS = st.timedeltas(timedelta(days=-36500), timedelta(days=36500))
SETTINGS = st.dictionaries(
    st.text(), st.none() | st.booleans() | INT64 | st.floats() | st.text() | st.lists(st.floats())
)
UNTYPED = st.recursive(
    KEYS | st.floats() | st.complex_numbers() | DURATIONS | st.lists(INT64, min_size=8),
    lambda item: st.lists(item) | st.lists(item).map(tuple) | st.dictionaries(KEYS, item),
    max_leaves=15,
)


@given(TYPED, UNTYPED)
def test_nested_values(fx, typed, untyped):
    # repr tells 1 from True, and equates NaNs. std::map sorts its keys.
    assert repr(sorted(fx.echo_nested(typed).items())) == repr(sorted(typed.items()))
    assert repr(fx.echo_any(untyped)) == repr(untyped)
    assert repr(fx.apply_packed(lambda value: value, untyped)) == repr(untyped)


@given(SETTINGS, st.sets(st.text()), DURATIONS, st.lists(st.floats()), st.lists(INT64), st.data())
def test_everyday_values(fx, settings, words, duration, floats, integers, data):
    assert repr(sorted(fx.echo_settings(settings).items())) == repr(sorted(settings.items()))
    assert fx.echo_words(words) == fx.echo_any(words) == words
    assert fx.echo_seconds(duration) == duration
    assert repr(fx.echo_doubles(floats)) == repr(floats)
    assert fx.echo_longs(integers) == integers
    number = data.draw(st.complex_numbers())
    assert repr(fx.echo_complex(number)) == repr(number)
    mode = fx.Mode(data.draw(st.integers(0, 15)) & 11)
    config = fx.Config(mode=mode, seed=data.draw(st.none() | INT64), name=data.draw(st.text()))
    assert dataclasses.replace(fx.echo_config(config), scale=..., gravity=None) == (
        dataclasses.replace(config, gravity=None)
    )


def test_recursive_record(fx):
    tree = fx.Tree(1, [fx.Tree(2, []), fx.Tree(3, [fx.Tree(4, [])])])
    assert fx.tree_sum(tree) == 10
    assert fx.echo_tree(tree) == tree


def test_value_that_contains_itself(fx):
    items, mapping, tree = [], {}, fx.Tree(1, [])
    items += [items, items]
    mapping["self"] = mapping
    tree.children.append(tree)
    for value in (items, mapping, tree, collections.UserList([items])):
        with pytest.raises(ValueError, match="contains itself"):
            fx.echo_any(value)


def test_list_that_changes_while_it_is_marshalled(fx):
    class Meddler:
        def __index__(self):
            items.clear()
            return 1

    items = [str(10**20), Meddler(), str(10**21)]
    assert fx.echo_any(items) == [str(10**20), 1, str(10**21)]
