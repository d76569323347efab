"""Builds and runs JMH benchmarks. A round gives each side a JVM of its own, in turn."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
BUILD = ROOT / "build" / "bench" / "java"


def run(*command):
    subprocess.run([str(each) for each in command], check=True, cwd=ROOT, stdout=sys.stderr)


def parse_options(description, rounds, milliseconds):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rounds", type=int, default=rounds)
    parser.add_argument("--milliseconds", type=int, default=milliseconds, help="of one sample")
    parser.add_argument("--only", default=".", help="a pattern such as Add.ferrule or BulkCopy")
    return parser.parse_args()


def build(package, *generated):
    """Builds Ferrule's jars and one package of benchmarks, and gives the class path."""
    classes = BUILD / "classes" / package
    shutil.rmtree(classes, ignore_errors=True)
    classes.mkdir(parents=True)

    maven = ("mvn", "-B", "-q")
    run(*maven, "-pl", "bindings/java/onnx", "-am", "-DskipTests", "package")
    listing = BUILD / "classpath.txt"
    run(*maven, "-f", HERE, "dependency:build-classpath", f"-Dmdep.outputFile={listing}")
    jars = [*ROOT.glob("bindings/java/*/target/*.jar"), listing.read_text()]
    class_path = os.pathsep.join(map(str, [classes, *jars]))

    files = [*generated, *(HERE / "src/main/java" / package).glob("*.java")]
    processor = ("-processor", "org.openjdk.jmh.generators.BenchmarkProcessor")
    run("javac", "-nowarn", *processor, "-cp", class_path, "-d", classes, *files)
    return class_path


def measure(class_path, options, warm_ups, jvm=(), jmh=()):
    """Runs every round, and yields each of JMH's results with its class, method and samples."""
    report, length = BUILD / "round.json", f"{options.milliseconds}ms"
    for _ in range(options.rounds):
        run(
            *("java", *jvm, "-cp", class_path, "org.openjdk.jmh.Main", options.only, *jmh),
            *("-bm", "avgt", "-tu", "ns", "-f", 1, "-foe", "true", "-v", "SILENT"),
            *("-wi", warm_ups, "-w", length, "-i", 3, "-r", length, "-rf", "json", "-rff", report),
        )
        for result in json.loads(report.read_text()):
            _, owner, method = result["benchmark"].split(".")
            yield result, owner, method, result["primaryMetric"]["rawData"][0]


def report(case, side, unit, samples):
    """Prints one JSON object on a line."""
    print(json.dumps({"case": case, "side": side, "unit": unit, "samples": samples}))
