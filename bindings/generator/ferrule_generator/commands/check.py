"""`ferrule check`."""

from __future__ import annotations

import argparse
from pathlib import Path

from ..languages import LANGUAGES
from ..packaging.findings import Finding, Report
from ..support import installation
from ..support.errors import UserError

_UNLICENSED = (
    "Note: these packages hold Ferrule's code, and Ferrule has no licence. "
    "Ask its owner before you publish them."
)


def main(arguments: argparse.Namespace) -> int:
    """Prints what each registry would say, and gives 1 if one would refuse a package."""
    root: Path = arguments.folder
    reports = {each: each.check(root / each.folder) for each in LANGUAGES.values()}
    if not any(reports.values()):
        folders = ", ".join(each.folder for each in LANGUAGES.values())
        raise UserError(f"{root} has no packages in {folders}: give the output of `ferrule pack`")
    refused = [_print(each.registry, report) for each, report in reports.items() if report]
    if not installation.has_license():
        print(_UNLICENSED)
    return int(any(refused))


def _print(registry: str, report: Report) -> bool:
    """Tells of each finding once, however many packages have it. True if one is a refusal."""
    having: dict[Finding, list[Path]] = {}
    for path, findings in report.items():
        for finding in dict.fromkeys(findings):
            having.setdefault(finding, []).append(path)
    refused = sum(any(each.refuses for each in findings) for findings in report.values())
    verdict = f"{refused} of {len(report)} would be refused" if refused else f"{len(report)} ready"
    print(f"{registry}: {verdict}")
    for finding, (first, *others) in sorted(having.items(), key=lambda each: not each[0].refuses):
        more = f" and {len(others)} more" if others else ""
        print(f"  {'error' if finding.refuses else 'note'}: {first.name}{more}: {finding.text}")
    return bool(refused)
