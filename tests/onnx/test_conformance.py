"""ONNX's own node cases: each passes at its own tolerances or is clearly refused."""

import functools

import pytest
from conformance import Verdict, cases, judge

CASES = {case.name: case for case in cases()}


@functools.cache
def outcome(name):
    return judge(CASES[name])


@pytest.mark.parametrize("name", CASES)
def test_case_is_right_or_refused(name):
    verdict, reason = outcome(name)
    assert verdict is not Verdict.WRONG, reason


def test_at_least_85_percent_pass():
    passed = sum(outcome(name)[0] is Verdict.PASSED for name in CASES)
    assert passed >= 0.85 * len(CASES), f"{passed} of {len(CASES)} pass"
