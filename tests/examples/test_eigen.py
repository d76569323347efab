"""A module over Debian's Eigen, beside NumPy, and packed for each language."""

import gc
import itertools
from pathlib import Path

import ferrule as runtime
import from_debian
import numpy as np
import pytest

SOURCE = Path(__file__).with_name("algebra.cpp")


@pytest.fixture(scope="module")
def library(ferrule, tmp_path_factory):
    path = tmp_path_factory.mktemp("eigen") / "libalgebra.so"
    flags = ["-std=c++20", "-O0", "-Wall", "-Wextra", "-Werror"]
    ferrule("build", SOURCE, "-o", path, "--", *flags, env=from_debian.library_environment())
    return path


@pytest.fixture(scope="module")
def algebra(library):
    return runtime.load(library)


def layouts(rows, columns):
    """Each is the same matrix, and is named by what its memory is like."""
    matrix = np.random.default_rng(rows).random((rows, columns))
    for name, order, index in (
        ("rows", "C", np.s_[:rows, :columns]),
        ("columns", "F", np.s_[:rows, :columns]),
        ("padded rows", "C", np.s_[1 : 1 + rows, 2 : 2 + columns]),
        ("padded columns", "F", np.s_[1 : 1 + rows, 2 : 2 + columns]),
        ("stepped", "C", np.s_[: 2 * rows : 2, : 2 * columns : 2]),
        ("flipped", "F", np.s_[2 * rows : rows : -1, 2 * columns : columns : -1]),
    ):
        shape = matrix.shape if name in ("rows", "columns") else (2 * rows + 2, 2 * columns + 3)
        view = np.zeros(shape, order=order)[index]
        view[...] = matrix
        yield name, view


ALL = {name for name, _ in layouts(1, 1)}
SHARED = {
    "see_matrix": set(),
    "see_ref": {"columns", "padded columns"},
    "see_row_ref": {"rows", "padded rows"},
    "see_map": {"columns"},
    "see_any_ref": ALL,
    "number_ref": {"columns", "padded columns"},
    "number_row_map": {"rows"},
    "number_any_ref": ALL,
}


@pytest.mark.parametrize("function", [name for name in SHARED if name.startswith("see")])
def test_a_reader_shares_what_it_can_and_copies_the_rest(algebra, function):
    for shape in itertools.product((0, 1, 3), (0, 1, 4)):
        for name, matrix in layouts(*shape):
            address, seen = algebra[function](matrix)
            assert np.array_equal(seen, matrix), (shape, name)
            if shape == (3, 4):
                assert (address == matrix.ctypes.data) == (name in SHARED[function]), name
    for line in np.arange(3.0), np.arange(2.0)[:, None]:
        broadcast = np.broadcast_to(line, (2, 3))
        assert np.array_equal(algebra[function](broadcast)[1], broadcast)


@pytest.mark.parametrize("function", [name for name in SHARED if name.startswith("number")])
def test_a_writer_shares_or_refuses(algebra, function):
    for name, matrix in layouts(2, 3):
        if name in SHARED[function]:
            algebra[function](matrix)
            assert matrix.tolist() == [[0, 1, 2], [10, 11, 12]]
        else:
            with pytest.raises(TypeError, match=r"expected a writable (column-major|contiguous)"):
                algebra[function](matrix)


def test_vectors(algebra):
    line = np.arange(6.0)
    assert algebra.see_vector(line)[0] == line.ctypes.data
    assert algebra.see_vector(line[::-2])[1].tolist() == [5, 3, 1]
    address, seen = algebra.see_any_row(line[::-2])
    assert (address, seen.tolist()) == (line[5:].ctypes.data, [5, 3, 1])
    assert algebra.see_any_row(np.broadcast_to(7.0, 2))[1].tolist() == [7, 7]


def test_a_result_moves_out(algebra):
    address, matrix = algebra.made(2, 3)
    assert np.asarray(matrix).ctypes.data == address
    assert matrix.tolist() == [[0, 1, 2], [10, 11, 12]]
    assert np.asarray(matrix).flags.writeable


def test_fixed_sizes_are_checked_and_shown(algebra, ferrule, library):
    assert algebra.solve([[1, 2], [0, 1]], [5, 2]).tolist() == [1, 2]
    assert algebra.solve([[2, 0], [0, 1]]).tolist() == [0.5, 0]
    with pytest.raises(ValueError, match=r"argument 'b'.* shape \(2\), got .* shape \(3\)"):
        algebra.solve(np.eye(2), np.ones(3))
    assert algebra.see_small(np.full((1, 2), 1j, np.complex64))[1].tolist() == [[1j, 1j]]
    with pytest.raises(ValueError, match="argument 'arg0': 3 by 1 is more than"):
        algebra.see_small(np.zeros((3, 1), np.complex64))
    assert "solve(a: float64[2, 2], b: float64[2] = [1.0, 0.0])" in ferrule("inspect", library)


def test_a_callback_writes_through_a_ref(algebra):
    def cost(x, residuals):
        np.asarray(residuals)[:] = np.asarray(x) * [1, 2]

    assert algebra.residuals(cost).tolist() == [[3, 3], [3, 6]]


def test_a_callee_writes_through_column_major_matrices_in_containers_too(algebra):
    def fill(whole, blocks):
        assert blocks[0] is None
        np.asarray(whole)[0, 1:] += [1, 2]
        np.asarray(blocks[1])[1, :2] += [3, 4]

    class Filler(algebra.Filler):
        def fill(self, whole, blocks):
            fill(whole, blocks)

    for whole, block in algebra.filled(fill), algebra.filled_by(Filler()):
        assert (whole.tolist(), block.tolist()) == ([[1, 2, 3], [1, 1, 1]], [[1, 1, 1], [4, 5, 1]])


def test_a_constructor_keeps_its_ref_even_if_that_is_a_copy(algebra):
    projections = [algebra.Projection(np.full((200, 200), 7.0, order=order)) for order in "CF"]
    gc.collect()
    for projection in projections:
        np.zeros((200, 200))
        assert np.all(np.asarray(projection.basis()) == 7)
    projection.offset = [3, 4]
    assert projection.offset.tolist() == [3, 4]


def test_options_keep_eigen_defaults(algebra):
    physics = algebra.physics()
    assert (physics.gravity.tolist(), physics.forces.shape) == ([0, 0, -9.8], (0, 0))


def test_spans(algebra):
    values = np.arange(4, dtype=np.float32)
    assert algebra.total(values) == (values.ctypes.data, 6)
    assert algebra.total(values[::2])[1] == 2
    pair = np.array([1, 2], np.int32)
    algebra.swap(pair)
    assert pair.tolist() == [2, 1]
    with pytest.raises(ValueError, match=r"shape \(2\)"):
        algebra.swap(np.zeros(3, np.int32))
    assert algebra.tail(["a", "b" * 50]) == ["b" * 50]


@pytest.fixture(scope="module")
def dist(ferrule, library):
    ferrule("pack", library, cwd=library.parent)
    return library.parent / "dist"


@pytest.mark.full
def test_java(consumer, dist):
    statements = """
var a = TFloat64.copyOf(new double[] {1, 2, 0, 1}, 2, 2);
var x = algebra.AlgebraModule.solve(a, TFloat64.vectorOf(5, 2));
var first = algebra.AlgebraModule.solve(a);
var made = algebra.AlgebraModule.physics(algebra.Physics.builder().forces(a).build());
System.out.println(x.getDouble(1) + " " + first.getDouble(0) + " " + made.forces().getDouble(0, 1)
    + " " + made.gravity().getDouble(2));
"""
    assert consumer.java(dist, ["algebra:algebra:0.1.0"], statements) == "2.0 1.0 2.0 -9.8"


@pytest.mark.full
def test_csharp(consumer, dist):
    statements = """
var a = NDArray.Wrap(new double[] { 1, 2, 0, 1 }, 2, 2);
var x = Algebra.AlgebraModule.Solve(a, NDArray.Wrap(new double[] { 5, 2 }, 2));
var first = Algebra.AlgebraModule.Solve(a);
var made = Algebra.AlgebraModule.Physics(new Algebra.Physics { Forces = a });
Console.WriteLine($"{x[1]} {first[0]} {made.Forces[0, 1]} {made.Gravity[2]}");
"""
    assert consumer.csharp(dist, ["Algebra:0.1.0"], statements) == "2 1 2 -9.8"
