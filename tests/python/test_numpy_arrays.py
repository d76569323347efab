"""A package that was generated with `--python-arrays numpy`."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import ferrule
import pytest

NUMPY = {"--python-arrays": "numpy"}


@pytest.fixture(scope="module")
def root(generate, fixtures):
    return generate(fixtures / "libfixture.so", name="with_numpy", chosen=NUMPY)


def test_every_way_that_an_array_arrives(run_program, root, wrapper_root):
    program = """
        import asyncio, gc
        import numpy as np
        import fixture, with_numpy as fn

        def is_numpy(value):
            return type(value) is np.ndarray

        x = np.arange(6, dtype=np.float32).reshape(2, 3)
        assert is_numpy(fn.ramp(3)) and fn.ramp(3).tolist() == [0, 1, 2]
        assert not is_numpy(fixture.ramp(3)) and not is_numpy(fx.ramp(3))
        assert is_numpy(fn.echo_any({"a": [(x,)]})["a"][0][0])
        assert fn.apply_packed(is_numpy, x) and not fixture.apply_packed(is_numpy, x)
        assert is_numpy(fn.echo_any(fx.ramp)(2))
        assert is_numpy(next(fn.stream_rows(x))) and is_numpy(fn.echo_config().gravity)
        assert is_numpy(fn.Config().gravity)
        gate = fn.Gate()
        gate.open()
        assert is_numpy(asyncio.run(fn.doubled_after_async(gate, [1.0])))
        assert type(fn.Image(2, 2)) is fn.Image

        for dtype in "?bBhHiIlLefdFD":
            for given in (x.astype(dtype).T[::-1], np.zeros((0, 2), dtype), np.ones((), dtype)):
                echoed = fn.echo_array(given)
                assert is_numpy(echoed) and echoed.flags.writeable
                np.testing.assert_array_equal(echoed, given, strict=True)
                assert np.shares_memory(echoed, given) or not given.size
        assert not fn.echo_array(np.broadcast_to(x, (2, 2, 3))).flags.writeable
        words = fn.echo_array(np.array(["a"]))
        assert (words.dtype, words.tolist(), words.flags.writeable) == (object, ["a"], False)
        assert not is_numpy(fn.echo_array(ferrule.NDArray.zeros(1, "bfloat16")))

        before = ferrule.live()
        tail = fn.ramp(1000)[1:]
        gc.collect()
        assert tail[-1] == 999 and ferrule.live().bytes >= before.bytes + 4000
        del tail
        assert ferrule.live() == before
        """
    run_program(program, root, wrapper_root)


def test_a_models_outputs(run_program, generate, model_path):
    program = """
        import asyncio, numpy, small
        model = small.Model()
        inputs = [[3, 1]], [[1, 2]]
        for results in model.run(*inputs), asyncio.run(model.run_async(*inputs)):
            assert type(results.difference) is numpy.ndarray and results.class_.tolist() == [[2, 0]]
        assert type(model.untyped.run(*inputs)["class"]) is ferrule.NDArray
        """
    run_program(program, generate(model_path, chosen=NUMPY))


def test_the_stubs_carry_dtypes(root, tmp_path, pytestconfig):
    """With --strict, an `ignore` that is not needed is an error too."""
    program = """
        import asyncio
        from datetime import timedelta
        from pathlib import Path

        import ferrule
        import numpy as np
        import numpy.typing as npt
        import with_numpy as fn
        from typing_extensions import assert_type

        ramp = assert_type(fn.ramp(3), npt.NDArray[np.float32])
        fn.sum(ramp), fn.sum([1, 2.5]), fn.sum(ferrule.asarray(ramp))
        fn.scale(ramp)
        words, doubles = ["text"], np.zeros(3, np.float64)
        fn.column_sums([[1.0], [2.0], [3.0]]), fn.echo_longs(np.arange(3)), fn.file_name(Path())
        fn.sum("text")  # type: ignore[arg-type]
        fn.sum(words)  # type: ignore[arg-type]
        fn.sum(doubles)  # type: ignore[arg-type]
        fn.scale([1.0])  # type: ignore[arg-type]
        fn.echo_array("text")  # type: ignore[arg-type]

        assert_type(fn.echo_config(fn.Config(max_steps=1)).limits.timeout, timedelta)
        fn.Config(steps=1)  # type: ignore[call-arg]
        assert_type(fn.echo_mode(fn.Mode.READ | fn.Mode.WRITE), fn.Mode)
        assert_type(fn.echo_set({1}), set[int])
        assert_type(fn.echo_widths(1), int | float)
        fn.train(3, lambda i, loss: loss > 0.1)
        assert_type(next(fn.squares(i for i in range(3))), int)
        assert_type(asyncio.run(fn.sum_to_async(3)), int)
        """
    (tmp_path / "user.py").write_text(textwrap.dedent(program))
    cache = pytestconfig.cache.mkdir("mypy")
    command = [sys.executable, "-m", "mypy", "--strict", f"--cache-dir={cache}", "user.py"]
    env = os.environ | {"MYPYPATH": f"{root}{os.pathsep}{Path(ferrule.__file__).parents[1]}"}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
