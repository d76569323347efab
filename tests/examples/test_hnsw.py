"""examples/hnsw: its README, and that the binding is safe to misuse."""

import re
import resource
import signal
from concurrent.futures import ThreadPoolExecutor

import from_debian
import numpy as np
import pytest

pytestmark = pytest.mark.full

DIM = 8
VECTORS = np.random.default_rng(0).normal(size=(300, DIM)).astype(np.float32)
IDS = np.arange(300) * 3

JAVA_MISUSE = """
import dev.ferrule.*;
import hnsw.*;

class Misuse {
  static void attempt(Runnable action) {
    try { action.run(); } catch (RuntimeException e) { System.out.println(e.getClass().getName()); }
  }

  public static void main(String[] args) {
    Space space = new L2Space(2);
    Index index = new Index(space);
    TFloat32 row = TFloat32.ofShape(1, 2);
    index.add(row, TInt64.vectorOf(7));
    attempt(() -> index.search(TFloat32.ofShape(1, 3), 1));
    attempt(() -> index.search(row, 2));
    attempt(() -> Index.load("missing", space));
    attempt(() -> Index.load("README.md", space));
    attempt(() -> index.search(row, 1, id -> { throw new java.util.EmptyStackException(); }));
    System.out.println(index.search(row, 1).ids().getLong(0, 0));
  }
}
"""

CSHARP_MISUSE = """
using Ferrule;

var space = new Hnsw.L2Space(2);
var index = new Hnsw.Index(space);
var row = NDArray.Zeros<float>(1, 2);
index.Add(row, NDArray.From(new long[] { 7 }, 1));
Attempt(() => index.Search(NDArray.Zeros<float>(1, 3), 1));
Attempt(() => index.Search(row, 2));
Attempt(() => Hnsw.Index.Load("missing", space));
Attempt(() => Hnsw.Index.Load("README.md", space));
Attempt(() => index.Search(row, 1, id => throw new TimeoutException()));
Console.WriteLine(index.Search(row, 1).Ids[0, 0]);

void Attempt(Action action)
{
    try { action(); } catch (Exception e) { Console.WriteLine(e.GetType().Name); }
}
"""


@pytest.fixture(scope="module")
def packed(example):
    packed = example("hnsw")
    packed.shell(packed.commands[0], from_debian.library_environment())
    return packed


@pytest.fixture(scope="module")
def hnsw(packed):
    return packed.import_wheel("hnsw")


@pytest.fixture
def index(hnsw):
    with hnsw.Index(hnsw.L2Space(DIM), links=4) as index:
        index.add(VECTORS, IDS)
        yield index


@pytest.fixture
def path(tmp_path):
    return tmp_path / "índex 索引"


@pytest.mark.parametrize("block", [1, 2, 3], ids=["python", "java", "csharp"])
def test_recall(packed, block):
    recalls = dict(re.findall(r"^(\w+): recall (.+)$", packed.shell(packed.commands[block]), re.M))
    assert list(recalls) == ["all", "even"]
    assert min(map(float, recalls.values())) >= 0.95


def test_misuse_from_java(packed):
    (packed.folder / "Misuse.java").write_text(JAVA_MISUSE)
    output = packed.shell(packed.commands[2].replace("Recall.java", "Misuse.java"))
    assert [line.rpartition(".")[2] for line in output.splitlines()[-6:]] == [
        *["IllegalArgumentException"] * 2,
        *("UncheckedIOException", "IllegalArgumentException", "EmptyStackException", "7"),
    ]


def test_misuse_from_csharp(packed, example):
    other = example("hnsw")
    (other.folder / "dist").symlink_to(packed.folder / "dist")
    (other.folder / "Recall.cs").write_text(CSHARP_MISUSE)
    assert other.shell(other.commands[3]).split() == [
        *["ArgumentException"] * 2,
        *("FileNotFoundException", "ArgumentException", "TimeoutException", "7"),
    ]


@pytest.mark.parametrize("space", ["L2Space", "InnerProductSpace"])
def test_a_full_search_equals_brute_force(hnsw, space, path):
    vectors = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
    index = hnsw.Index(getattr(hnsw, space)(DIM))
    for start in range(0, 300, 50):
        index.save(str(path))
        index = hnsw.Index.load(str(path), getattr(hnsw, space)(DIM))
        index.add(vectors[start : start + 50], IDS[start : start + 50])
    found = index.search(vectors[::10], 5, ef=300)
    distances = (1 - vectors[::10] @ vectors.T) * (2 if space == "L2Space" else 1)
    assert (len(index), index.dim) == (300, DIM)
    np.testing.assert_array_equal(found.ids, IDS[distances.argsort()[:, :5]])
    np.testing.assert_allclose(found.distances, np.sort(distances)[:, :5], atol=1e-6)


def test_adding_an_id_again_replaces_its_vector(index):
    index.add(VECTORS[:1] + 100, [IDS[5]])
    assert len(index) == 300
    assert index.search(VECTORS[:1] + 100, 1, ef=300).ids.tolist() == [[IDS[5]]]


def test_empty_batches(index):
    index.add(VECTORS[:0], IDS[:0])
    assert index.search(VECTORS[:0], 3).ids.shape == (0, 3)


def test_a_row_that_finds_too_few_is_padded(index):
    found = index.search(VECTORS[:1], 3, lambda id: id == 0)
    assert found.ids.tolist() == [[0, -1, -1]]
    assert found.distances.tolist() == [[0, np.inf, np.inf]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda index: index.add(VECTORS[:, :5], IDS + 1), "vectors of 8 numbers, got 5"),
        (lambda index: index.add(VECTORS, IDS[:5]), "ids"),
        (lambda index: index.add(VECTORS[:2], [1, -1]), "negative"),
        (lambda index: index.add([[0] * 8, [np.nan] * 8], [1, 2]), "not finite"),
        (lambda index: index.search(VECTORS[:, :5], 1), "vectors of 8 numbers, got 5"),
        (lambda index: index.search([[np.inf] * 8], 1), "not finite"),
        (lambda index: index.search(VECTORS, 301), "from 1 to the size, 300"),
        (lambda index: index.search(VECTORS, 0), "from 1 to the size, 300"),
        (lambda index: index.search(VECTORS, 1, ef=-1), "ef"),
        (lambda index: index.save("a\0b"), "NUL"),
    ],
)
def test_a_bad_argument_changes_nothing(index, call, message):
    with pytest.raises(ValueError, match=message):
        call(index)
    assert len(index) == 300


def test_bad_sizes(hnsw):
    with pytest.raises(ValueError, match="dim"):
        hnsw.L2Space(0)
    with pytest.raises(ValueError, match="links"):
        hnsw.Index(hnsw.L2Space(DIM), links=1)


def test_a_filters_exception_comes_back_and_ends_the_search(index):
    error, calls = KeyError("no"), []

    def accept(id):
        calls.append(id)
        if len(calls) == 5:
            raise error
        return False

    with pytest.raises(KeyError) as caught:
        index.search(VECTORS, 3, accept)
    assert caught.value is error
    assert len(calls) == 5
    assert index.search(VECTORS[:1], 1).ids.tolist() == [[0]]


def test_a_filter_cannot_change_the_index(index):
    with pytest.raises(Exception, match=r"Index\.add"):
        index.search(VECTORS, 3, lambda id: index.add(VECTORS, IDS + 1))
    assert len(index) == 300


def test_threads_add_and_search_at_once(index):
    def work(turn):
        index.add(VECTORS + 10 * turn, IDS + 1000 * turn)
        return np.asarray(index.search(VECTORS, 3, lambda id: id < 1000).ids).max()

    with ThreadPoolExecutor(4) as pool:
        assert all(0 < most < 1000 for most in pool.map(work, range(1, 9)))
    assert len(index) == 2700


def test_a_missing_or_foreign_file(hnsw, index, path):
    with pytest.raises(FileNotFoundError, match=path.name):
        hnsw.Index.load(str(path), hnsw.L2Space(DIM))
    with pytest.raises(FileNotFoundError, match=path.name):
        index.save(str(path / "file"))
    index.save(str(path))
    with pytest.raises(ValueError, match="another length"):
        hnsw.Index.load(str(path), hnsw.L2Space(DIM + 1))


def test_a_failed_save_keeps_the_old_file(index, path):
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(Exception, match="cannot save"):
            index.save(str(path))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_a_file_of_another_size_is_refused(hnsw, index, path):
    index.save(str(path))
    data = path.read_bytes()
    for damaged in [*(data[:size] for size in range(0, len(data), 97)), data[:-1], data + b"\0"]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=path.name):
            hnsw.Index.load(str(path), hnsw.L2Space(DIM))


def test_a_changed_file_is_refused_or_safe_to_use(hnsw, index, path):
    index.save(str(path))
    data, random, refused = path.read_bytes(), np.random.default_rng(1), 0
    places = [*range(96), *random.integers(96, len(data), 300), *range(len(data) - 200, len(data))]
    for place in places:
        damaged = bytearray(data)
        damaged[place] ^= random.integers(1, 256)
        path.write_bytes(damaged)
        try:
            loaded = hnsw.Index.load(str(path), hnsw.L2Space(DIM))
        except ValueError:
            refused += 1
        else:
            assert loaded.search(VECTORS[:20], 5, ef=300).ids.shape == (20, 5)
            loaded.add(VECTORS[:5], IDS[:5] + 1)
    assert 100 < refused < len(places)
