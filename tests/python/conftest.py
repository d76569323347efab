"""The fixture module, called dynamically and through its generated wrapper."""

import contextlib
import dataclasses
import gc
import importlib
import os
import signal
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import ferrule
import pytest
from ferrule_generator.languages import LANGUAGES, name_packages
from ferrule_generator.signature import reader
from hypothesis import HealthCheck, settings
from onnx import TensorProto, helper

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

PRELUDE = """\
import os, ferrule
fx = ferrule.load(os.path.join(os.environ["FERRULE_FIXTURES"], "libfixture.so"))
"""


@pytest.fixture(scope="session")
def fixtures():
    return Path(os.environ["FERRULE_FIXTURES"])


@pytest.fixture(scope="session")
def module(fixtures):
    return ferrule.load(fixtures / "libfixture.so")


@pytest.fixture(scope="session")
def peer(fixtures, module):
    return ferrule.load(fixtures / "libfixture_peer.so")


@pytest.fixture(scope="session")
def editions(tmp_path_factory, run):
    """The paths of two libraries that both hold a module called `util`."""
    paths = [tmp_path_factory.mktemp("edition") / "libutil.so" for _ in range(2)]
    build = [sys.executable, "-m", "ferrule_generator", "build", Path(__file__).parent / "util.cpp"]
    for edition, path in enumerate(paths, 1):
        run(*build, "-o", path, "--", "-O0", f"-DEDITION={edition}")
    return paths


@pytest.fixture(scope="session")
def onnx_bytes():
    """Makes a model whose inputs and outputs are all float32[N, 2]."""

    def ports(names):
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["N", 2]) for name in names]

    def make(nodes, inputs, outputs):
        graph = helper.make_graph(nodes, "graph", ports(inputs), ports(outputs))
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("example", 1)]
        return helper.make_model(graph, opset_imports=opsets).SerializeToString()

    return make


@pytest.fixture(scope="session")
def model_path(tmp_path_factory, onnx_bytes):
    nodes = [
        helper.make_node("Sub", ["x", "input.1"], ["difference"]),
        helper.make_node("Relu", ["difference"], ["class"]),
    ]
    result = tmp_path_factory.mktemp("models") / "small.onnx"
    result.write_bytes(onnx_bytes(nodes, ["x", "input.1"], ["difference", "class"]))
    return result


@pytest.fixture(scope="session")
def generate(tmp_path_factory):
    """Writes the wrapper for a library or a model, and returns its source root."""

    def write(payload, edit=lambda text: text, name=None, requires=None, chosen=None):
        root = tmp_path_factory.mktemp("wrapper")
        described = reader.parse(ferrule.load(payload).signature)
        required = (
            [name_packages(reader.parse(ferrule.load(requires).signature))] if requires else []
        )
        names = {"--name": name} if name else {}
        package = name_packages(described, names, required=required)["python"]
        package = dataclasses.replace(package, chosen=chosen or {})
        (root / package.namespace).mkdir()
        for path, text in LANGUAGES["python"].generate(package).items():
            (root / path).write_text(edit(text), encoding="utf-8")
        (root / package.namespace / package.payload).symlink_to(payload)
        return root

    return write


@pytest.fixture(scope="session")
def wrapper_root(generate, fixtures):
    return generate(fixtures / "libfixture.so")


@pytest.fixture(scope="session", params=["dynamic", "generated"])
def fx(request, module):
    """Generated classes replace dynamic ones for good, so pytest runs all dynamic cases first."""
    if request.param == "dynamic":
        return module
    sys.path.insert(0, str(request.getfixturevalue("wrapper_root")))
    return importlib.import_module("fixture")


@pytest.fixture(scope="session")
def run_program():
    """Runs a program that has `ferrule` and `fx`. It must succeed with nothing on stderr."""

    def run(program, *paths, prelude=PRELUDE, status=0, timeout=60, cwd=None):
        if "asyncio" in program:
            # In development mode it warns of each step that a busy machine makes slow.
            prelude += 'import logging; logging.getLogger("asyncio").setLevel("ERROR")\n'
        search = [*map(str, paths), *filter(None, [os.environ.get("PYTHONPATH")])]
        done = subprocess.run(
            [sys.executable, "-X", "dev", "-c", prelude + textwrap.dedent(program)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(search)},
            capture_output=True,
            text=True,
            timeout=timeout,
            cwd=cwd,
        )
        assert (done.returncode, done.stderr) == (status, "")
        return done.stdout

    return run


@pytest.fixture(scope="session")
def interrupt():
    """A scope in which another thread sends Ctrl-C, once `wait` has returned."""

    @contextlib.contextmanager
    def scope(wait):
        sender = threading.Thread(target=lambda: (wait(), os.kill(os.getpid(), signal.SIGINT)))
        sender.start()
        try:
            yield
        finally:
            sender.join()

    # A shell starts a job in the background with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield scope
    signal.signal(signal.SIGINT, before)


@pytest.fixture(autouse=True)
def nothing_leaks():
    before = ferrule.live()
    yield
    if ferrule.live() != before:
        # pytest keeps a failed test's frames.
        sys.last_type = sys.last_value = sys.last_traceback = sys.last_exc = None
        gc.collect()
    assert ferrule.live().objects <= before.objects
    assert ferrule.live().bytes <= before.bytes
