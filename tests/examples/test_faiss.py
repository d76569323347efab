"""examples/faiss: its README, its results beside faiss-cpu's, and each feature in each language."""

import copy
import ctypes
import gc
import os
import pickle
import re
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.full

CHECKS = Path(__file__).with_name("faiss_checks")
D = 16
# Whole numbers, so that every build of faiss adds them up to the same distances.
BASE, QUERIES = np.split(np.random.default_rng(0).integers(0, 500, (1300, D)).astype("f4"), [1000])

# Each search would take many minutes, and `reset` waits until it has ended.
STOPPING = """
import asyncio, os, signal, threading
import ferrule_faiss as faiss, numpy as np

many = np.zeros((4_000_000, 1), np.float32)
index = faiss.IndexFlatL2(1)
index.add(many[:200_000])

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    index.search(many, 1)
except KeyboardInterrupt:
    print("interrupted")

class Every(faiss.IDSelector):
    def is_member(self, id):
        return True

async def main():
    for params in None, faiss.SearchParameters(Every()):
        try:
            await asyncio.wait_for(index.search_async(many, 1, params), 0.2)
        except asyncio.TimeoutError:
            print("cancelled")
    index.reset()

asyncio.run(main())
"""


@pytest.fixture(scope="module")
def packed(example, run):
    """The README's first commands, which end in `ferrule check`, by an author who has a key."""
    packed = example("faiss")
    # The agent's socket needs a short path.
    with tempfile.TemporaryDirectory() as home:
        generate = "gpg --batch --passphrase= --quick-generate-key key@example.org ed25519\n"
        try:
            packed.shell(generate + packed.commands[0], {"GNUPGHOME": home})
        finally:
            run("gpgconf", "--homedir", home, "--kill", "all")
    return packed


@pytest.fixture(scope="module")
def faiss(packed):
    return packed.import_wheel("ferrule_faiss")


@pytest.fixture(scope="module")
def peer():
    import faiss

    return faiss


@pytest.fixture(scope="module")
def python_output(packed):
    return packed.shell(packed.commands[1])


@pytest.fixture
def selecting(faiss):
    class Selector(faiss.IDSelector):
        def __init__(self, accept):
            super().__init__()
            self.accept = accept

        def is_member(self, id):
            return self.accept(id)

    return Selector


def filled(index):
    index.train(BASE)
    index.add(BASE)
    return index


def assert_same(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)


def every_third(peer):
    """faiss-cpu's ids for QUERIES, among every third vector."""
    selector = peer.IDSelectorBatch(np.arange(0, len(BASE), 3))
    params = peer.SearchParameters(sel=selector)
    return filled(peer.IndexFlatL2(D)).search(QUERIES, 5, params=params)[1]


def test_the_binding_is_short_and_all_cpp(packed):
    assert len((packed.folder / "faiss.cpp").read_text().splitlines()) < 400
    assert "extra" not in (packed.folder / "ferrule.toml").read_text()


def test_the_draft_leaves_what_the_readme_says(example):
    drafted = example("faiss")
    drafted.shell(drafted.commands[4])
    draft = (drafted.folder / "draft.cpp").read_text()
    left = {"train", "add", "search", "quantizer", "index_factory"}
    assert left <= set(re.findall(r"// Left (\w+):", draft))
    assert '.field("ntotal"' in draft


def test_the_introduction_prints_what_it_does_with_faiss_cpu(packed, python_output, run):
    program = (packed.folder / "intro.py").read_text()
    theirs = run(sys.executable, "-c", program.replace("ferrule_faiss as faiss\n", "faiss\n"))
    assert "\nimport ferrule_faiss as faiss\n" in program
    exact, _, approximate = theirs.partition("inverted lists of 8-byte codes\n")
    assert approximate and python_output.startswith(exact)
    recalls = [list(map(float, re.findall("recall (.+)", x))) for x in (python_output, approximate)]
    assert len(recalls[0]) == 2 and recalls[0] == pytest.approx(recalls[1], abs=0.1)


@pytest.mark.parametrize("block", [1, 2, 3], ids=["python", "java", "csharp"])
def test_tour(packed, python_output, block):
    output = python_output if block == 1 else packed.shell(packed.commands[block])
    refusal, *found = output.splitlines()[-3:]
    assert refusal.endswith("the index is not trained")
    assert found == ["odd: 41 43 39", "nearest: 42 41 43"]


@pytest.mark.parametrize("language", ["java", "csharp"])
def test_every_feature_from(language, packed, example, faiss, peer):
    other = example("faiss")
    folder = other.folder
    (folder / "dist").symlink_to(packed.folder / "dist")
    shutil.copy(CHECKS / "Checks.java", folder / "Tour.java")
    shutil.copy(CHECKS / "Checks.cs", folder / "Tour.cs")
    np.save(folder / "base.npy", BASE)
    np.save(folder / "queries.npy", QUERIES)
    index = filled(faiss.index_factory(D, "IVF4,Flat"))
    (folder / "index.bin").write_bytes(faiss.ferrule.serialize(index))

    output = other.shell("timeout 300 " + other.commands[2 if language == "java" else 3])
    assert output.endswith("passed\n")
    names = ("distances", "ids", "selected", "restored")
    exact = filled(peer.IndexFlatL2(D)).search(QUERIES, 5)
    assert_same(
        [np.load(folder / f"{language}-{name}.npy") for name in names],
        [*exact, every_third(peer), index.search(QUERIES, 5)[1]],
    )


@pytest.mark.parametrize("rows", [0, 1, 19, 257, 300])
@pytest.mark.parametrize("metric", ["METRIC_L2", "METRIC_INNER_PRODUCT"])
@pytest.mark.parametrize("description", ["Flat", "IVF4,Flat"])
def test_exact_results_equal_faiss_cpus(faiss, peer, description, metric, rows):
    def search(module):
        index = filled(module.index_factory(D, description, getattr(module, metric)))
        if description != "Flat":
            index.nprobe = 4
        return index.search(QUERIES[:rows], 5)

    assert_same(search(faiss), search(peer))


@pytest.mark.parametrize("metric", ["METRIC_L2", "METRIC_INNER_PRODUCT"])
@pytest.mark.parametrize("description", ["Flat", "IDMap,Flat"])
def test_an_empty_index_finds_nothing(faiss, peer, description, metric):
    def search(module, rows):
        return module.index_factory(D, description, getattr(module, metric)).search(rows, 2)

    expected = [each.repeat(len(QUERIES), 0) for each in search(peer, QUERIES[:1])]
    assert_same(search(faiss, QUERIES), expected)


def test_too_few_neighbours_and_own_ids_are_as_in_faiss_cpu(faiss, peer):
    def search(module):
        index = module.index_factory(D, "IDMap,Flat")
        index.add_with_ids(BASE[:3], np.array([70, 2**40, 5]))
        return index.search(np.asfortranarray(QUERIES[:2]), 5)

    assert_same(search(faiss), search(peer))


@pytest.mark.parametrize(
    ("description", "name"),
    [
        ("Flat", "IndexFlat"),
        ("PQ4x4np", "IndexPQ"),
        ("IVF4,Flat", "IndexIVFFlat"),
        ("IVF4,PQ4x4np", "IndexIVFPQ"),
        ("HNSW8", "IndexHNSWFlat"),
        ("PCA8,Flat", "IndexPreTransform"),
        ("IVF4,SQ8", "IndexIVF"),
        ("SQ8", "Index"),
    ],
)
def test_each_class_is_made_weighed_and_pickled(faiss, description, name):
    gc.collect()
    index = faiss.index_factory(D, description)
    empty = faiss.ferrule.live().bytes
    filled(index)
    assert type(index) is getattr(faiss, name)
    assert 2 * len(BASE) <= faiss.ferrule.live().bytes - empty < 4 * BASE.nbytes
    for back in pickle.loads(pickle.dumps(index)), copy.deepcopy(index):
        # faiss's reader chooses a flat index's class by its metric.
        assert type(back) is (faiss.IndexFlatL2 if name == "IndexFlat" else type(index))
        assert back != index
        assert_same(back.search(QUERIES, 5), index.search(QUERIES, 5))


def test_an_ivf_index_keeps_its_quantizer(faiss):
    gc.collect()
    before = faiss.ferrule.live()
    with faiss.IndexFlatL2(D) as quantizer:
        index = faiss.IndexIVFFlat(quantizer, D, 4)
        assert index.quantizer == quantizer
    assert filled(index).search(BASE[:2], 1)[1].tolist() == [[0], [1]]
    centroids = index.quantizer
    del index, quantizer
    assert type(centroids) is faiss.IndexFlatL2 and centroids.ntotal == 4
    del centroids
    assert faiss.ferrule.live() == before


def test_a_changed_quantizer_is_an_error(faiss):
    index = filled(faiss.IndexIVFFlat(faiss.IndexFlatL2(D), D, 4))
    index.quantizer.add(QUERIES)
    for call in lambda: index.search(QUERIES, 1), lambda: index.add(QUERIES):
        with pytest.raises(faiss.FaissException, match="one centroid for each list"):
            call()


def test_nested_parameters_are_live(faiss):
    def trained(seed):
        index = faiss.IndexIVFPQ(faiss.IndexFlatL2(D), D, 4, 4, 4)
        index.pq.cp.seed = seed
        filled(index).make_direct_map()
        return index.reconstruct(0).tolist()

    assert trained(1) == trained(1) != trained(2)

    index = filled(faiss.IndexHNSWFlat(D, 4))
    graph, exact = index.hnsw, filled(faiss.IndexFlatL2(D)).search(QUERIES, 1)[1]
    recalls = [(index.search(QUERIES, 1)[1] == exact).mean() for graph.ef_search in (1, 500)]
    assert recalls[0] < 0.8 and recalls[1] > 0.95
    graph.efSearch = 7
    assert index.hnsw.ef_search == 7
    with pytest.raises(AttributeError):
        index.hnsw = faiss.IndexHNSWFlat(D, 4).hnsw


def test_selectors(faiss, peer, selecting):
    others = faiss.IDSelectorBatch(np.flatnonzero(np.arange(len(BASE)) % 3))
    flat, lists = filled(faiss.IndexFlatL2(D)), filled(faiss.index_factory(D, "IVF4,Flat"))
    for selector in selecting(lambda id: id % 3 == 0), faiss.IDSelectorNot(others):
        params = faiss.SearchParametersIVF(sel=selector, nprobe=4)
        assert_same(
            [x.search(QUERIES, 5, params)[1] for x in (flat, lists)], [every_third(peer)] * 2
        )
    for start, end, first in (7, 8, 7), (9, 5, -1), (2000, 3000, -1):
        params.sel = faiss.IDSelectorRange(start, end)
        assert flat.search(QUERIES[:1], 2, params)[1].tolist() == [[first, -1]]


@pytest.mark.parametrize("description", ["Flat", "IVF4,Flat", "IVF4,PQ4x4np", "HNSW8"])
def test_a_selectors_exception_comes_back_and_ends_the_search(faiss, selecting, description):
    index, error, calls = filled(faiss.index_factory(D, description)), KeyError("no"), []

    def accept(id):
        calls.append(id)
        if len(calls) > 50:
            raise error
        return True

    kind = faiss.SearchParametersHNSW if "HNSW" in description else faiss.SearchParametersIVF
    with pytest.raises(KeyError) as caught:
        index.search(QUERIES, 3, kind(selecting(accept)))
    assert caught.value is error and len(calls) <= 50 + os.cpu_count()
    assert (index.search(QUERIES, 1)[1] >= 0).all()


def test_a_search_is_interrupted_and_cancelled(packed, python_output):
    (packed.folder / "stopping.py").write_text(STOPPING)
    output = packed.shell("timeout 120 venv/bin/python stopping.py")
    assert output.split() == ["interrupted", "cancelled", "cancelled"]


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        ("index.add(BASE[:, :5])", ValueError, "vectors of 16 numbers, got 5"),
        ("index.add(BASE[0])", TypeError, "'x'"),
        ("index.add(BASE.astype(float))", TypeError, "float64"),
        ("index.add([[0] * D, [np.nan] * D])", ValueError, "NaN"),
        ("faiss.index_factory(D, 'IVF4,Flat').train(BASE * 1e30)", ValueError, "beyond"),
        ("index.add_with_ids(BASE, [1, 2])", ValueError, "'ids'"),
        ("index.search(BASE[:, :5], 1)", ValueError, "vectors of 16 numbers, got 5"),
        ("index.search(BASE, 0)", ValueError, "'k'.*positive"),
        ("index.search(BASE, 1, faiss.SearchParameters())", "FaissException", "incorrect type"),
        ("index.search(BASE, 1, faiss.IDSelectorRange(0, 1))", TypeError, "'params'"),
        ("index.reconstruct(1000)", IndexError, "no vector has the id 1000"),
        ("index.reconstruct(0)", "FaissException", "direct map"),
        ("index.nprobe = -1", OverflowError, "nprobe"),
        ("index.nprobe = 0; index.search(BASE, 1)", "FaissException", "nprobe > 0"),
        ("other = index.retain(); other.close(); other.search(BASE, 1)", ValueError, "closed"),
        ("faiss.IndexFlatL2(-1)", ValueError, "'d'.*positive"),
        ("faiss.IndexHNSWFlat(D, 1)", ValueError, "from 2 to"),
        ("faiss.IndexIVFFlat(None, D, 4)", TypeError, "'quantizer'"),
        ("faiss.IndexIVFFlat(faiss.IndexFlatL2(3), D, 4)", "FaissException", "quantizer->d"),
        ("faiss.IndexIVFPQ(faiss.IndexFlatL2(D), D, 4, 5, 8)", "FaissException", "M == 0"),
        ("faiss.index_factory(D, 'IVF4,Flat').train(BASE[:3])", "FaissException", "at least"),
        ("faiss.index_factory(D, 'PQ4').search(BASE, 1)", "FaissException", "not trained"),
        *(
            (f"faiss.index_factory(D, {text!r})", kind, message)
            for kind, message, texts in [
                ("FaissException", "parse", ["", "flat", "IVF4", "IVF4,", "Flat,Flat", "平"]),
                ("FaissException", "parenthes", ["IVF4(,Flat"]),
                ("FaissException", "M == 0", ["PQ5"]),
                (ValueError, "too small", ["PQ0", "PQ4x0", "IVF00,Flat", "HNSW1"]),
                (ValueError, "not supported", ["NSG8", "RQ2x2"]),
                (ValueError, "too long", ["Flat," * 200]),
                (ValueError, "NUL", ["Flat\0"]),
            ]
            for text in texts
        ),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_bad_call_changes_nothing(faiss, call, kind, message):
    index = filled(faiss.index_factory(D, "IVF4,Flat"))
    with pytest.raises(getattr(faiss, kind) if isinstance(kind, str) else kind, match=message):
        exec(call, {"faiss": faiss, "index": index, "BASE": BASE, "D": D, "np": np})
    assert index.ntotal == len(BASE)


def test_a_damaged_pickle_is_refused(faiss):
    index = filled(faiss.IndexHNSWFlat(D, 4))
    stored, data = pickle.dumps(index), faiss.ferrule.serialize(index)
    start, random = stored.index(data), np.random.default_rng(1)
    state = data.index(b"IHNf")
    for place in [*range(state, state + 200), *random.integers(state, len(data), 300)]:
        damaged = bytearray(stored)
        damaged[start + place] ^= random.integers(1, 256)
        with pytest.raises(ValueError, match="damaged"):
            pickle.loads(damaged)
    for size in range(0, len(data), 997):
        with pytest.raises(ValueError):
            faiss.ferrule.deserialize(data[:size])


def test_threads_search_while_one_adds(faiss, selecting):
    index = filled(faiss.index_factory(D, "IVF4,Flat"))
    own = faiss.SearchParametersIVF(selecting(lambda id: id < len(BASE)), nprobe=4)
    native = faiss.SearchParametersIVF(faiss.IDSelectorRange(0, len(BASE)), nprobe=4)
    expected = index.search(QUERIES[:8], 3, native)

    def work(turn):
        if turn % 10 == 0:
            index.add(QUERIES[:8])
        assert_same(index.search(QUERIES[:8], 3, own if turn % 4 == 0 else native), expected)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(100)))
    assert index.ntotal == len(BASE) + 80


def heap_bytes():
    """What malloc has handed out, by glibc's mallinfo2."""
    fields = [(f"n{i}", ctypes.c_size_t) for i in range(10)]
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = type("Info", (ctypes.Structure,), {"_fields_": fields})
    gc.collect()
    info = mallinfo()
    return info.n4 + info.n7


def test_a_long_loop_leaks_nothing(faiss, selecting):
    def work(turns):
        for _ in range(turns):
            quantizer = faiss.IndexFlatL2(D)
            quantizer.add(BASE[:2])
            index = faiss.IndexIVFFlat(quantizer, D, 2)
            index.cp.niter = 1
            index.add(BASE[:8])
            index = pickle.loads(pickle.dumps(index))
            index.search(BASE[:1], 1, faiss.SearchParametersIVF(selecting(bool)))
            try:
                index.search(BASE[:1], 1, faiss.SearchParametersIVF(selecting(None)))
            except TypeError:
                continue
            pytest.fail("the selector did not fail")
        return heap_bytes(), faiss.ferrule.live()

    (before, live), (after, live_after) = work(500), work(5000)
    assert live_after == live
    assert after - before < 16 * 5000  # the smallest allocation is twice that
