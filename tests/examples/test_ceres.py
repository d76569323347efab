"""Debian's Ceres, packed outside the checkout, against the same fits in plain C++."""

import functools
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.full

BLOCKS = {"c++": 1, "python": 2, "java": 3, "csharp": 4}
each_language = pytest.mark.parametrize("language", ["python", "java", "csharp"])


def numbers(output):
    lines = re.findall(r"^([a-z ]+): ([-+.\dEe ]+)$", output, re.MULTILINE)
    return {name: [float(word) for word in words.split()] for name, words in lines}


@pytest.fixture(scope="module")
def packed(example):
    packed = example("ceres", Path(__file__).parent)
    packed.shell(packed.commands[0])
    return packed


@pytest.fixture(scope="module")
def printed(packed):
    """The numbers on each line of a language's program, which runs once."""
    return functools.cache(
        lambda language: numbers(packed.shell(packed.commands[BLOCKS[language]], timeout=600))
    )


@each_language
def test_each_fit_equals_that_of_plain_cpp(printed, language):
    assert len({tuple(fit) for fit in printed("c++").values()}) == 6
    for name, fit in printed("c++").items():
        assert printed(language)[name] == pytest.approx(fit, rel=1e-9), name


@each_language
def test_an_exception_comes_back_as_itself_from_any_thread(printed, language):
    assert printed(language)["own errors"] == [4]
    assert printed(language)["after an error"] == printed(language)["plain"]


@each_language
def test_a_stop_ends_the_solve_within_its_iteration(printed, language):
    assert printed("c++")["plain"][-1] > 4
    assert printed(language)["stopped at"] == [2, 2]
    assert printed(language)["after a stop"] == printed(language)["plain"]


@each_language
def test_a_long_loop_leaves_nothing_alive(printed, language):
    assert printed(language)["alive"] == [0]


def test_misuse_is_an_error_that_changes_nothing(packed, printed):
    plain = printed("python")["plain"]
    output = packed.shell("venv/bin/python misuse.py")
    causes = ["number of blocks", "block's size", "overlap", "overlap", "contiguous"]
    causes += ["no such block", "'b'", "Jacobian's shape", "num_threads", "must not fall"]
    errors = re.findall(r"^(?:Value|Type)Error\((.*)", output, re.MULTILINE)
    for error, cause in zip(errors, causes, strict=True):
        assert cause in error
    assert numbers(output)["plain"] == plain
