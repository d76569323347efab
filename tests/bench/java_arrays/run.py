"""Times Ferrule's Java arrays beside org.tensorflow:ndarray and System.arraycopy.

Prints one JSON object a line. Each round runs every side in a JVM of its own, so they interleave.
The peer runs over each of its kinds of buffer, and each case reports the fastest.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
BUILD = ROOT / "build" / "bench" / "java_arrays"

GROUPS = {"ElementAccess": "element", "StridedCopy": "strided", "BulkCopy": "bulk"}
OURS = ("heap", "tensor", "tensor-as-array")


def run(*command):
    subprocess.run([str(each) for each in command], check=True, cwd=ROOT, stdout=sys.stderr)


def build():
    """Builds the runtime and the benchmarks, and gives the class path."""
    classes = BUILD / "classes"
    shutil.rmtree(classes, ignore_errors=True)
    classes.mkdir(parents=True)

    maven = ("mvn", "-B", "-q")
    run(*maven, "-pl", "bindings/java/runtime", "-am", "-DskipTests", "package")
    listing = BUILD / "classpath.txt"
    run(*maven, "-f", HERE, "dependency:build-classpath", f"-Dmdep.outputFile={listing}")
    jars = [*ROOT.glob("bindings/java/[nr]*/target/*.jar"), listing.read_text()]
    class_path = os.pathsep.join(map(str, [classes, *jars]))

    processor = ("-processor", "org.openjdk.jmh.generators.BenchmarkProcessor")
    run("javac", *processor, "-cp", class_path, "-d", classes, *(HERE / "src").rglob("*.java"))
    return class_path


def measure(class_path, pattern, milliseconds):
    """Runs one round, and gives JMH's results."""
    report = BUILD / "round.json"
    run(
        *("java", "-cp", class_path, "org.openjdk.jmh.Main", pattern),
        *("-bm", "avgt", "-tu", "ns", "-f", 1, "-foe", "true", "-v", "SILENT"),
        *("-wi", 4, "-w", f"{milliseconds}ms", "-i", 3, "-r", f"{milliseconds}ms"),
        *("-rf", "json", "-rff", report),
    )
    return json.loads(report.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--milliseconds", type=int, default=200, help="the length of a sample")
    parser.add_argument("--only", default="bench", help="a pattern such as BulkCopy")
    options = parser.parse_args()

    class_path = build()
    cases = defaultdict(lambda: defaultdict(list))
    for _ in range(options.rounds):
        for result in measure(class_path, options.only, options.milliseconds):
            _, group, method = result["benchmark"].split(".")
            view = result["params"].get("view", "").lower().replace("_", " ")
            case = f"{GROUPS[group]} {method} {view}".strip()
            cases[case][result["params"]["subject"]] += result["primaryMetric"]["rawData"][0]

    for case, subjects in cases.items():
        peers = [name for name in subjects if name not in OURS]
        fastest = min((median(subjects[name]), name) for name in peers)[1]
        for ours in (name for name in OURS if name in subjects):
            for side, samples in (("ferrule", subjects[ours]), (fastest, subjects[fastest])):
                row = {"case": f"{case}, {ours}", "side": side, "unit": "ns", "samples": samples}
                print(json.dumps(row))


if __name__ == "__main__":
    main()
