"""Converted types, the standard library's, variants, flags, options and lists of numbers."""

import array
import collections
import copy
import dataclasses
import enum
import math
from datetime import timedelta
from pathlib import Path, PurePosixPath

import ferrule
import numpy as np
import pytest


def test_converted_type(fx):
    assert fx.echo_rgb((1, 2, 3)) == [1, 2, 3] and fx.echo_rgb() == [255, 128, 0]
    assert fx.echo_rgbs({"sky": [[0, 0, 255]]}) == {"sky": [[0, 0, 255]]}
    assert fx.map_rgb(lambda color: color[::-1], [1, 2, 3]) == [3, 2, 1]
    assert fx.echo_vector3([1, 2, 3]).tolist() == [1, 2, 3]
    assert fx.echo_vector3().tolist() == [0, 0, 1]
    with pytest.raises(ValueError, match=r"echo_even: argument 'value'.*3 is odd"):
        fx.echo_even(3)
    with pytest.raises(ValueError, match="3"):
        fx.echo_vector3([1, 2])


def test_standard_containers(fx):
    assert fx.echo_triple([1, 2, 3]) == [1.0, 2.0, 3.0]
    for items in ({3, 1}, frozenset({1, 3}), [3, 1, 3], {1: "a", 3: "b"}.keys()):
        assert fx.echo_set(items) == {1, 3}
    assert type(fx.echo_set()) is set and fx.echo_set(set(range(20))) == set(range(20))
    assert fx.echo_deque(collections.deque("ab")) == ["a", "b"]
    assert fx.echo_list({4}) == [4]
    assert fx.echo_any({frozenset({(1, 2)}): 0}) == {frozenset({(1, 2)}): 0}
    assert (fx.echo_c_string("é"), fx.echo_c_string()) == ("é", None)
    with pytest.raises(ValueError, match="list of 3"):
        fx.echo_triple([1, 2])


def test_a_callback_may_return_what_has_no_native_form(fx):
    things, items = {object()}, (i for i in range(3))
    assert fx.apply_packed(lambda _: things, 0) is things
    assert fx.apply_packed(lambda _: items, 0) is items


def test_complex_numbers(fx):
    for number in (1 - 2j, np.complex64(1 - 2j), np.complex128(1 - 2j), np.array(1 - 2j)):
        assert fx.echo_complex(number) == 1 - 2j
    assert (fx.echo_complex(), fx.echo_complex(2)) == (1j, 2)
    assert fx.echo_complexes([1j, 0.5]) == fx.echo_complexes(np.array([1j, 0.5])) == [1j, 0.5]
    with pytest.raises(TypeError, match="complex"):
        fx.echo_float64(1j)
    # Where an array is wanted, it is still one.
    assert ferrule.asarray(fx.echo_array(1j)).tolist() == 1j
    assert fx.echo_array([1j, 2j]).tolist() == [1j, 2j]


def test_durations(fx):
    span = timedelta(seconds=1.5)
    for given in (span, 1.5, np.timedelta64(1500, "ms")):
        assert fx.echo_milliseconds(given) == fx.echo_seconds(given) == span
    assert fx.echo_milliseconds() == timedelta(milliseconds=250)
    assert fx.echo_seconds(-span) == -span
    for use in (fx.echo_float64, fx.echo_int64):
        with pytest.raises(TypeError, match="duration"):
            use(span)
    for seconds in (1e300, math.inf):
        with pytest.raises(OverflowError):
            fx.echo_seconds(seconds)


def test_variants(fx):
    for value in (None, True, 1, 1.5, "a", [0.5], fx.Peak(1, 2.0)):
        assert repr(fx.echo_setting(value)) == repr(value)
    assert fx.echo_setting() == 7
    assert [fx.width_index(each) for each in (1, 300, 0.5, 0.1)] == [0, 1, 2, 3]
    with pytest.raises(TypeError, match=r"'value': expected .*int64.*got bytes"):
        fx.echo_setting(b"")


def test_flags(fx):
    read, write, execute = map(fx.Mode, (1, 2, 8))
    assert issubclass(fx.Mode, enum.Flag)
    assert fx.mode_bits(read | execute) == fx.mode_bits("read|execute") == 9
    assert fx.echo_mode(read | write) is fx.Mode(3) and fx.echo_mode() == read | execute
    assert read in fx.mode_of(9) and write not in fx.mode_of(9) and not fx.mode_of(0)
    assert fx.mode_bits(fx.Mode(11) & ~write) == fx.mode_bits(~write) == 9
    for use in (lambda: fx.mode_bits(read | 4), lambda: fx.mode_of(5)):
        with pytest.raises(ValueError, match="bit 2"):
            use()


def test_options(fx):
    config = fx.Config(max_steps=3, limits=fx.Limits(depth=1))
    assert (config.max_steps, config.tolerance, config.threads) == (3, 1e-6, "auto")
    assert (config.limits.timeout, config.mode) == (timedelta(seconds=1.5), fx.Mode(1))
    assert fx.Config().limits == fx.Limits(depth=8) != fx.Limits()
    assert config.gravity.tolist() == [0, 0, -9.8] and config.scale is ...

    echoed = fx.echo_config(config)
    assert (echoed.max_steps, echoed.limits, echoed.sizes) == (3, config.limits, [1, 2])
    assert fx.echo_limits() == fx.echo_limits({"depth": 2}) == fx.Limits(depth=2)
    assert hash(fx.Limits()) == hash(fx.Limits(depth=4))
    assert repr(fx.Limits(timeout=0)) == "Limits(depth=4, timeout=0)"

    assert (fx.scaled_steps(), fx.scaled_steps(config)) == (200, 6)
    assert fx.scaled_steps(dataclasses.replace(config, max_steps=4)) == 8
    assert fx.scaled_steps(fx.Config(scale=lambda x: -x)) == -100
    with pytest.raises(dataclasses.FrozenInstanceError):
        config.max_steps = 1
    for use in (lambda: fx.Config(steps=1), lambda: fx.echo_config({"steps": 1})):
        with pytest.raises(TypeError, match="'steps'"):
            use()
    with pytest.raises(TypeError, match="option 'limits', option 'depth'"):
        fx.echo_config(fx.Config(limits=fx.Limits(depth="deep")))
    with pytest.raises(TypeError, match="Limits"):
        fx.echo_limits(config)


def test_a_default_list_is_its_instances_own(fx):
    config = fx.Config()
    config.sizes.append(3)
    assert fx.echo_config(config).sizes == copy.deepcopy(config).sizes == [1, 2, 3]
    assert fx.Config().sizes == [1, 2]


def test_flags_and_options_pickle(run_program, wrapper_root):
    program = """
        import pickle
        from fixture import Config, Limits, Mode
        for value in (Mode.READ | Mode.EXECUTE, Mode.NONE, Mode.READ_WRITE, Limits(depth=1)):
            assert pickle.loads(pickle.dumps(value)) == value
        assert b"EXECUTE" in pickle.dumps(Mode.READ | Mode.EXECUTE)
        assert b"tolerance" not in pickle.dumps(Config(max_steps=1))
        """
    run_program(program, wrapper_root, prelude="")


def test_number_lists(fx):
    floats, integers = [i / 4 for i in range(-500, 500)], list(range(-500, 500))
    assert fx.echo_doubles(floats) == fx.echo_floats(tuple(floats)) == floats
    assert fx.echo_longs(integers) == fx.echo_list(integers) == integers
    assert repr(fx.echo_doubles(integers)) == repr([float(i) for i in integers])
    assert fx.echo_octets(list(range(256))) == list(range(256))
    assert fx.echo_doubles([*floats, 1]) == [*floats, 1.0]
    for mixed in ([*integers, 0.5], [*integers, True], [*integers, 2**63], tuple(floats)):
        assert repr(fx.echo_any(mixed)) == repr(mixed)
    with pytest.raises(OverflowError, match="item 256"):
        fx.echo_octets(list(range(257)))
    for bad in (floats, [*integers, True], [*integers, None]):
        with pytest.raises(TypeError, match="item"):
            fx.echo_longs(bad)


def test_many_short_strings(fx):
    """They share their memory natively, and a few may outlive the rest."""
    words = [f"{i}é" * (i % 50) for i in range(500)]
    assert fx.echo_strings(words) == words
    assert fx.echo_map(dict.fromkeys(words, 0.5)) == dict.fromkeys(words, 0.5)
    # Converting the integers makes a second map, which shares the keys.
    assert fx.echo_map(dict.fromkeys(words, 1)) == dict.fromkeys(words, 1.0)
    with pytest.raises(TypeError, match="item 500"):
        fx.echo_strings([*words, 1])
    with pytest.raises(TypeError, match="object"):
        fx.echo_strings([*words, object()])


def test_array_for_list(fx):
    numbers = np.arange(6)
    for given in (numbers, numbers.astype(np.int8), array.array("i", range(6))):
        assert fx.echo_longs(given) == list(range(6))
    assert fx.echo_doubles(numbers[::-2] / 2) == [2.5, 1.5, 0.5]
    assert fx.echo_rows(numbers.reshape(2, 3) * 1.0) == [[0, 1, 2], [3, 4, 5]]
    assert fx.echo_strings(np.array(["a", "b"])) == ["a", "b"]
    assert fx.add(np.array(2), ferrule.asarray(3)) == 5
    assert fx.column_sums([np.array([1.0, 2.0])] * 3) == [3, 6]
    for bad in (numbers / 2, numbers.reshape(2, 3)):
        with pytest.raises(TypeError, match="echo_longs"):
            fx.echo_longs(bad)


def test_column_major_array(fx):
    matrix = np.arange(6.0).reshape(3, 2)
    for given in (matrix, np.asfortranarray(matrix), matrix.tolist()):
        assert fx.column_sums(given) == [6, 9]
    padded = np.zeros((5, 2), order="F")
    fx.number_columns(padded[:3])
    assert padded.T.tolist() == [[0, 1, 2, 0, 0], [3, 4, 5, 0, 0]]
    with pytest.raises(TypeError, match="column"):
        fx.number_columns(matrix)


def test_named_callback(fx):
    seen = []
    assert fx.train(5, lambda step, loss: seen.append((step, loss)) or step < 1) == 1
    assert seen == [(0, 1.0), (1, 0.5)]


def test_paths(fx):
    assert fx.file_name(Path("a") / "模型.txt") == fx.file_name("a/模型.txt") == "模型.txt"
    assert fx.join_paths(PurePosixPath("a"), name=Path("b")) == "a/b"
