"""Times Ferrule's Java arrays beside org.tensorflow:ndarray and System.arraycopy.

The peer runs over each of its kinds of buffer, and each case reports the fastest.
"""

from collections import defaultdict
from statistics import median

import jmh

GROUPS = {"ElementAccess": "element", "StridedCopy": "strided", "BulkCopy": "bulk"}
OURS = ("heap", "tensor", "tensor-as-array")


def main():
    options = jmh.parse_options(__doc__, rounds=2, milliseconds=200)
    cases = defaultdict(lambda: defaultdict(list))
    for result, group, method, samples in jmh.measure(jmh.build("arrays"), options, warm_ups=4):
        view = result["params"].get("view", "").lower().replace("_", " ")
        case = f"{GROUPS[group]} {method} {view}".strip()
        cases[case][result["params"]["subject"]] += samples

    for case, subjects in cases.items():
        peers = [name for name in subjects if name not in OURS]
        fastest = min((median(subjects[name]), name) for name in peers)[1]
        for ours in (name for name in OURS if name in subjects):
            jmh.report(f"{case}, {ours}", "ferrule", "ns", subjects[ours])
            jmh.report(f"{case}, {ours}", fastest, "ns", subjects[fastest])


if __name__ == "__main__":
    main()
