"""Times calls through a generated Java wrapper beside hand-written JNI, SWIG's proxies and JNA,
and a model beside ONNX Runtime's Java binding.

Prints one JSON object a line. Each round runs every side in a JVM of its own, so they interleave.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
BUILD = ROOT / "build" / "bench" / "java"
MODEL = BUILD / "mlp.onnx"

CASES = {
    "Add": "add",
    "ThreeArrays": "three arrays",
    "ThreeLargeArrays": "three arrays of 1 GB",
    "SharedArrays": "three arrays, two threads sharing one",
    "Callback": "callback",
    "Model": "MLP 64-100-10, batch of {rows}",
}
SIDES = {"jni": "hand-written JNI", "swig": "SWIG proxies", "jna": "JNA"}


def run(*command):
    subprocess.run([str(each) for each in command], check=True, cwd=ROOT, stdout=sys.stderr)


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
    sources, classes = BUILD / "sources", BUILD / "classes"
    for folder in (sources, classes):
        shutil.rmtree(folder, ignore_errors=True)
    (sources / "proxies").mkdir(parents=True)

    maven = ("mvn", "-B", "-q")
    run(*maven, "-pl", "bindings/java/onnx", "-am", "-DskipTests", "package")
    listing = BUILD / "classpath.txt"
    run(*maven, "-f", HERE, "dependency:build-classpath", f"-Dmdep.outputFile={listing}")
    jars = [*ROOT.glob("bindings/java/*/target/*.jar"), listing.read_text()]
    class_path = os.pathsep.join(map(str, [classes, *jars]))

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

    files = [*sources.rglob("*.java"), *(HERE / "src").rglob("*.java")]
    processor = ("-processor", "org.openjdk.jmh.generators.BenchmarkProcessor")
    run("javac", "-nowarn", *processor, "-cp", class_path, "-d", classes, *files)
    return class_path


def measure(class_path, pattern, milliseconds):
    """Runs one round, and gives JMH's results."""
    report = BUILD / "round.json"
    run(
        *("java", f"-Djava.library.path={BUILD}", f"-Djna.library.path={BUILD}"),
        *(f"-Dbench.model={MODEL}", "-cp", class_path, "org.openjdk.jmh.Main", pattern),
        *("-bm", "avgt", "-tu", "ns", "-f", 1, "-foe", "true", "-prof", "gc", "-v", "SILENT"),
        *("-wi", 3, "-w", f"{milliseconds}ms", "-i", 3, "-r", f"{milliseconds}ms"),
        *("-rf", "json", "-rff", report),
    )
    return json.loads(report.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--milliseconds", type=int, default=400, help="the length of a sample")
    parser.add_argument("--only", default="bench", help="a pattern such as Add.ferrule")
    options = parser.parse_args()

    class_path = build()
    samples = defaultdict(list)
    for _ in range(options.rounds):
        for result in measure(class_path, options.only, options.milliseconds):
            owner, method = re.fullmatch(r"bench\.(\w+)\.(\w+)", result["benchmark"]).groups()
            case, side = CASES[owner].format(**result.get("params", {})), SIDES.get(method, method)
            samples[case, side, "ns"] += result["primaryMetric"]["rawData"][0]
            if side == "ferrule" and owner not in ("Callback", "Model"):
                garbage = result["secondaryMetrics"]["gc.alloc.rate.norm"]["rawData"][0]
                samples[f"{case}, garbage", side, "B"] += [round(each, 2) for each in garbage]
    for (case, side, unit), values in samples.items():
        print(json.dumps({"case": case, "side": side, "unit": unit, "samples": values}))


if __name__ == "__main__":
    main()
