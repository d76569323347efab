"""Runs each folder's benchmark, and prints Ferrule's figures beside its peers' and its goals.

A figure is the median, with half of the interquartile range as its spread. A ratio is Ferrule's
sample over the peer's in each round, so less than 1 is better. The samples are kept in build/bench.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import goals

HERE = Path(__file__).resolve().parent
RESULTS = HERE.parents[1] / "build" / "bench"
TABLES = {
    "python": "python/run.py",
    "java": "java/run.py",
    "csharp": "csharp/run.py",
    "java_arrays": "java/arrays.py",
    "java_traffic": "java/traffic.py",
    "compile": "compile/run.py",
    "faiss": "faiss/run.py",
    "models": "models/run.py",
    "deployed": "models/run.py --deployed",
}


def figure(row):
    median = statistics.median(row["samples"])
    text = f"{median:,.0f}" if median >= 1000 else f"{median:.3g}"
    text = f"{text} {row['unit']}".strip()
    if len(row["samples"]) < 3 or median == 0:
        return text
    low, _, high = statistics.quantiles(row["samples"], method="inclusive")
    return f"{text} ±{(high - low) / 2 / median:.0%}"


def comparisons(cases):
    yield "Case", "Ferrule", "Peer", "Its figure", "Ratio"
    for case, sides in cases.items():
        ours = sides.get("ferrule")
        start = (case, figure(ours) if ours else "")
        peers = {side: row for side, row in sides.items() if row is not ours}
        for side, theirs in peers.items():
            compared = ours and all(theirs["samples"])
            ratio = figure({"samples": goals.ratios(ours, theirs), "unit": ""}) if compared else ""
            yield *start, side, figure(theirs), ratio
            start = ("", "")
        if not peers:
            yield *start, "", "", ""


def verdicts(ratios):
    yield "Case", "Peer", "Ratio", "Goal", ""
    for case, peer, ratio, goal in ratios:
        yield case, peer, f"{ratio:.3g}", f"{goal:.3g}", "met" if ratio <= goal else "MISSED"


def print_table(title, lines):
    lines = list(lines)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, tuple("-" * width for width in widths))
    rows = "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
    print(f"\n## {title}\n\n{rows}", flush=True)


def run(name, saved):
    """A table's rows, by case and side."""
    samples = RESULTS / f"{name}.jsonl"
    if not saved:
        with samples.open("w") as output:
            script, *arguments = TABLES[name].split()
            subprocess.run([sys.executable, HERE / script, *arguments], check=True, stdout=output)
    cases = defaultdict(dict)
    for row in map(json.loads, samples.read_text().splitlines()):
        cases[row["case"]][row["side"]] = row
    print_table(name, comparisons(cases))
    return cases


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(TABLES)}")
    parser.add_argument("--saved", action="store_true", help="print the last run's samples again")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the calls and the models")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"no such table: {', '.join(unknown)}")
    names = arguments.tables or TABLES
    if arguments.chart and not {"python", "models"} <= set(names):
        parser.error("a chart needs the tables python and models")
    RESULTS.mkdir(parents=True, exist_ok=True)
    ratios = list(goals.measured({name: run(name, arguments.saved) for name in names}))
    if ratios:
        print_table("goals", verdicts(ratios))
    if arguments.chart:
        goals.draw(ratios, arguments.chart)


if __name__ == "__main__":
    main()
