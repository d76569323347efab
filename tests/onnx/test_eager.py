"""Operators called directly on arrays."""

import numpy as np
import pytest
from operators import floats
from small_models import f32, plain, plugin

ops = plugin().ops()


def test_inputs_of_any_layout():
    x = floats(3, 4, low=0.5).T
    np.testing.assert_allclose(np.asarray(ops.pow(x, x)), x**x, rtol=1e-6)
    np.testing.assert_allclose(np.asarray(ops.mat_mul(x, x.T)), x @ x.T, rtol=1e-5)


def test_attributes_and_their_defaults():
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    assert plain(ops.reduce_sum(x)) == [[15]]
    assert plain(ops.reduce_sum(x, axes=np.array([1]), keepdims=0)) == [3, 12]
    assert plain(ops.transpose(x, perm=[1, 0])) == x.T.tolist()
    assert plain(ops.leaky_relu(f32(-4), alpha=0.5)) == [-2]
    assert plain(ops.pad(f32(1, 2), np.array([1, 0]), mode="edge")) == [1, 1, 2]
    assert plain(ops.clip(f32(-5, 1, 9), max=np.array(2, np.float32))) == [-5, 1, 2]
    assert plain(ops.constant_of_shape(np.array([2]), value=np.array([7]))) == [7, 7]


def test_dtypes_go_by_name():
    assert ops.cast(f32(1.5), "int8").dtype == "int8"
    assert ops.exp(np.zeros(1, np.float16)).dtype == "float16"
    with pytest.raises(ValueError, match="no dtype 'int7'"):
        ops.cast(f32(1), "int7")


def test_several_inputs_and_outputs():
    assert plain(ops.concat([f32(1), f32(2, 3)], axis=0)) == [1, 2, 3]
    assert plain(ops.top_k(f32(1, 9, 5), np.array([2]))) == [[9, 5], [1, 2]]
    assert plain(ops.split(f32(1, 2, 3), np.array([1, 2]))) == [[1], [2, 3]]
    assert plain(ops.split(f32(1, 2), num_outputs=2)) == [[1], [2]]


def test_result_does_not_share_its_input():
    x = f32(1, 2)
    assert not np.shares_memory(np.asarray(ops.reshape(x, np.array([2, 1]))), x)


def test_errors_have_their_kinds():
    with pytest.raises(TypeError, match="Add: input 1 is int64"):
        ops.add(f32(1), np.array([1]))
    with pytest.raises(ValueError, match=r"Add: shapes \[2\] and \[3\]"):
        ops.add(f32(1, 2), f32(1, 2, 3))
    with pytest.raises(IndexError, match="axis 4"):
        ops.softmax(f32(1), axis=4)
    with pytest.raises(ValueError, match="input 0 is missing"):
        ops.concat([], axis=0)
    with pytest.raises(ValueError, match="num_outputs"):
        ops.split(f32(1))
