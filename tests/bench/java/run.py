"""Times calls through a generated Java wrapper beside hand-written JNI, SWIG's proxies and JNA,
and a model beside ONNX Runtime's Java binding.
"""

import os
import shutil
import sys
from collections import defaultdict
from pathlib import Path

import jmh
import numpy as np
import onnx
from jmh import BUILD, HERE, run
from onnx import helper, numpy_helper

MODEL = BUILD / "mlp.onnx"

CASES = {
    "Add": "add",
    "ThreeArrays": "three arrays",
    "ThreeLargeArrays": "three arrays of 1 GB",
    "SharedArrays": "three arrays, two threads sharing one",
    "Callback": "callback",
    "Method": "method",
    "Property": "property",
    "Construct": "make, call and close an object",
    "Overridden": "override",
    "SharedObject": "const method, two threads",
    "Model": "MLP 64-100-10, batch of {rows}",
}
SIDES = {
    "jni": "hand-written JNI",
    "swig": "SWIG proxies",
    "jna": "JNA",
    "function": "our free function",
    "alone": "one thread",
}


def write_model():
    """A classifier of scikit-learn's default shape, with random weights."""
    random = np.random.default_rng(0)
    shapes = {"w1": (64, 100), "b1": (100,), "w2": (100, 10), "b2": (10,)}
    weights = [
        numpy_helper.from_array(np.float32(random.normal(0, 0.1, shape)), name)
        for name, shape in shapes.items()
    ]
    nodes = [
        helper.make_node("Gemm", ["x", "w1", "b1"], ["sums"]),
        helper.make_node("Relu", ["sums"], ["hidden"]),
        helper.make_node("Gemm", ["hidden", "w2", "b2"], ["logits"]),
        helper.make_node("Softmax", ["logits"], ["scores"]),
    ]
    x, scores = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["N", width])
        for name, width in (("x", 64), ("scores", 10))
    )
    graph = helper.make_graph(nodes, "mlp", [x], [scores], weights)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), MODEL)


def build():
    """Builds every side, and gives the class path."""
    sources = BUILD / "sources"
    shutil.rmtree(sources, ignore_errors=True)
    (sources / "proxies").mkdir(parents=True)

    ferrule = (sys.executable, "-m", "ferrule_generator")
    run(*ferrule, "build", HERE / "native/module.cpp", "-o", BUILD / "libcalls.so")
    write_model()
    for module in (BUILD / "libcalls.so", MODEL):
        run(*ferrule, "gen", module, "--lang", "java", "-o", sources)

    swig = ("swig", "-c++", "-java", "-package", "proxies", "-outdir", sources / "proxies")
    run(*swig, "-o", BUILD / "proxies.cpp", HERE / "native/peers.i")
    jdk = Path(shutil.which("javac")).resolve().parents[1]
    includes = (f"-I{each}" for each in (HERE / "native", jdk / "include", jdk / "include/linux"))
    compiler = (os.environ.get("CXX", "c++"), "-O2", "-fno-strict-aliasing", "-shared", "-fPIC")
    peers = (HERE / "native/peers.cpp", BUILD / "proxies.cpp")
    run(*compiler, *includes, *peers, "-o", BUILD / "libpeers.so")
    return jmh.build("bench", *sources.rglob("*.java"))


def main():
    options = jmh.parse_options(__doc__, rounds=7, milliseconds=200)
    jvm = (f"-Djava.library.path={BUILD}", f"-Djna.library.path={BUILD}", f"-Dbench.model={MODEL}")
    samples = defaultdict(list)
    results = jmh.measure(build(), options, warm_ups=3, jvm=jvm, jmh=("-prof", "gc"))
    for result, owner, method, times in results:
        case, side = CASES[owner].format(**result.get("params", {})), SIDES.get(method, method)
        samples[case, side, "ns"] += times
        if side == "ferrule" and owner not in ("Callback", "Construct", "Overridden", "Model"):
            garbage = result["secondaryMetrics"]["gc.alloc.rate.norm"]["rawData"][0]
            samples[f"{case}, garbage", side, "B"] += [round(each, 2) for each in garbage]
    for (case, side, unit), values in samples.items():
        jmh.report(case, side, unit, values)


if __name__ == "__main__":
    main()
