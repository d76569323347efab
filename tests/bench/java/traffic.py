"""Times Java's lists of numbers, streams and async calls beside Java's own, and its stops."""

import shutil
import sys
from collections import defaultdict

import jmh
from jmh import BUILD, HERE, run

CASES = {
    "Doubles": "a million doubles for a vector",
    "Item": "an item of a stream",
    "Async": "an async call",
    "Stop": "from a stop to the return: {kind}",
}
SIDES = {
    "copy": "array copy",
    "list": "our List<Double>",
    "generator": "LongStream's iterator",
    "executor": "supplyAsync",
}


def build():
    sources, library = BUILD / "traffic", BUILD / "liblongcalls.so"
    shutil.rmtree(sources, ignore_errors=True)
    sources.mkdir(parents=True)
    ferrule = (sys.executable, "-m", "ferrule_generator")
    run(*ferrule, "build", HERE / "native/longcalls.cpp", "-o", library)
    run(*ferrule, "gen", library, "--lang", "java", "-o", sources)
    return jmh.build("traffic", *sources.rglob("*.java"))


def main():
    options = jmh.parse_options(__doc__, rounds=5, milliseconds=200)
    samples = defaultdict(list)
    jvm = (f"-Djava.library.path={BUILD}",)
    for result, owner, method, times in jmh.measure(build(), options, warm_ups=4, jvm=jvm):
        samples[CASES[owner].format(**result.get("params", {})), SIDES.get(method, method)] += times
    for (case, side), values in samples.items():
        jmh.report(case, side, "ns", values)


if __name__ == "__main__":
    main()
