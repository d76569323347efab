"""Runs each folder's benchmark, and prints Ferrule's figures beside its peers'.

A figure is the median, with half of the interquartile range as its spread. A ratio is Ferrule's
over the peer's, so less than 1 is better. The samples are kept in build/bench.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).resolve().parent
RESULTS = HERE.parents[1] / "build" / "bench"
TABLES = ["python", "java", "csharp", "java_arrays", "compile", "models"]


def figure(row):
    median = statistics.median(row["samples"])
    text = f"{median:,.0f}" if median >= 1000 else f"{median:.3g}"
    if len(row["samples"]) < 3 or median == 0:
        return f"{text} {row['unit']}"
    low, _, high = statistics.quantiles(row["samples"], method="inclusive")
    return f"{text} {row['unit']} ±{(high - low) / 2 / median:.0%}"


def table(rows):
    cases = defaultdict(dict)
    for row in rows:
        cases[row["case"]][row["side"]] = row
    lines = [("Case", "Ferrule", "Peer", "Its figure", "Ratio")]
    for case, sides in cases.items():
        ours = sides.pop("ferrule", None)
        start = (case, figure(ours) if ours else "")
        for side, theirs in sides.items():
            base = statistics.median(theirs["samples"])
            ratio = f"{statistics.median(ours['samples']) / base:.3g}" if ours and base else ""
            lines.append((*start, side, figure(theirs), ratio))
            start = ("", "")
        if not sides:
            lines.append((*start, "", "", ""))
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, tuple("-" * width for width in widths))
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(TABLES)}")
    parser.add_argument("--saved", action="store_true", help="print the last run's samples again")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"no such table: {', '.join(unknown)}")
    RESULTS.mkdir(parents=True, exist_ok=True)
    for name in arguments.tables or TABLES:
        samples = RESULTS / f"{name}.jsonl"
        if not arguments.saved:
            command = [sys.executable, HERE / name / "run.py"]
            samples.write_bytes(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        rows = map(json.loads, samples.read_text().splitlines())
        print(f"\n## {name}\n\n{table(rows)}", flush=True)


if __name__ == "__main__":
    main()
