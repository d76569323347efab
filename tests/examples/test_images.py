"""examples/images: the commands of its README."""

import pytest

pytestmark = pytest.mark.full


def test_readme(example):
    images = example("images")
    outputs = [images.shell(block).splitlines()[-1] for block in images.commands]
    assert outputs[1:] == ["True BGR 1 9", "BGR 1 9", "Bgr 1 9"]
