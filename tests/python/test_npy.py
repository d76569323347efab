""".npy files as NumPy writes and reads them."""

import itertools

import ferrule
import numpy as np
import pytest
from ferrule import NDArray

DTYPES = ["?", "i1", "u2", "i4", "u8", "f2", "f4", "f8", "c8", "c16", "U3"]
SHAPES = [(), (0,), (5,), (2, 0, 3), (2, 3, 4)]


def sample(dtype, shape):
    numbers = np.random.default_rng(0).integers(0, 100, shape)
    return np.asarray(numbers * (1 + 2j) if "c" in dtype else numbers).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_version_and_order(dtype, tmp_path):
    path = tmp_path / "x.npy"
    for shape, version, order, endian in itertools.product(SHAPES, (1, 2, 3), "CF", "<>"):
        array = np.asarray(sample(endian + dtype, shape), order=order)
        with path.open("wb") as file:
            np.lib.format.write_array(file, array, (version, 0))
        loaded = NDArray.load(path)
        assert (loaded.shape, loaded.tolist()) == (shape, array.tolist())

        if dtype != "U3" and array.dtype.isnative:
            with NDArray.load(path, mapped=True) as mapped:
                assert mapped.tolist() == array.tolist()
        else:
            with pytest.raises(ferrule.Error, match="cannot be mapped"):
                NDArray.load(path, mapped=True)

        loaded.save(path)
        assert (np.load(path).dtype.kind, np.load(path).tolist()) == (
            array.dtype.kind,
            array.tolist(),
        )


@pytest.mark.parametrize(
    ("save", "array", "reason"),
    [
        (np.savez, np.zeros(1), "zip archive"),
        (np.save, np.zeros(1, "i4,f4"), "structured"),
        (np.save, np.zeros(1, "M8[s]"), "no DLPack equal"),
        (np.savetxt, np.zeros(1), "not a .npy file"),
    ],
)
def test_refusals(save, array, reason, tmp_path):
    with (tmp_path / "x.npy").open("wb") as file:
        save(file, array)
    with pytest.raises(ferrule.Error, match=reason):
        NDArray.load(tmp_path / "x.npy")


def test_saving_replaces_a_file_that_is_mapped_and_leaves_no_other(tmp_path):
    path = tmp_path / "x.npy"
    np.save(path, np.arange(3))
    mapped = NDArray.load(path, mapped=True)
    mapped[::-1].save(path)
    assert (mapped.tolist(), np.load(path).tolist()) == ([0, 1, 2], [2, 1, 0])
    assert list(tmp_path.iterdir()) == [path]
