#!/usr/bin/env python3
"""Time the workloads with and without checking, and beside Oclgrind. No finding may be made."""

import argparse
import math
import statistics
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from platforms import Platform, base_parser, parse
from run import Outcome, add_workload_options, chosen_workloads, measure, print_line
from spec import Case

SLOWDOWNS = {"check": ("check", "plain"), "races": ("races", "plain")}
SPEEDUPS = {"check": ("grind", "check"), "races": ("grind-races", "races")}
"""Each ratio is of the first time to the second."""


def platforms_for(weftcl: Platform, oclgrind: Platform | None, findings: Path) -> list[Platform]:
    def checking(name: str, mode: str) -> Platform:
        variables = {"WEFTCL_CHECK": mode, "_WEFTCL_CHECK_LOG": str(findings)}
        return replace(weftcl, name=name, variables=variables)

    checked = [checking("check", "1"), checking("races", "races")]
    if oclgrind is None:
        return [replace(weftcl, name="plain", variables={"WEFTCL_CHECK": "0"}), *checked]
    races = replace(oclgrind, name="grind-races", variables={"OCLGRIND_DATA_RACES": "1"})
    return [replace(oclgrind, name="grind"), races, *checked]


def ratio(over: Outcome, under: Outcome) -> float:
    return over.ms / under.ms if over.ms and under.ms else math.nan


def report(
    workloads: Iterable[tuple[str, str, Case]],
    args: argparse.Namespace,
    ratios: dict[str, tuple[str, str]],
    findings: Path,
) -> bool:
    """Whether WeftCL gave right results and no finding."""
    names = [platform.name for platform in args.platforms]
    print_line("ms", [*names, *(f"{mode} ratio" for mode in ratios)])
    columns: dict[str, dict[str, float]] = {mode: {} for mode in ratios}
    is_well = True
    for name, source, case in workloads:
        findings.write_text("")
        row = measure(source, case, args)
        cells = [each.status if each.ms is None else f"{each.ms:.3f}" for each in row.values()]
        for mode, (over, under) in ratios.items():
            columns[mode][name] = ratio(row[over], row[under])
            cells.append(f"{columns[mode][name]:.1f}")
        has_finding = '"finding"' in findings.read_text()
        print_line(name, cells + ["FINDING"] * has_finding)
        is_well &= not has_finding and all(row[mode].ms for mode in ratios)
    for mode, column in columns.items():
        if timed := [value for value in column.values() if not math.isnan(value)]:
            print(
                f"{mode}: geomean {statistics.geometric_mean(timed):.2f}"
                f" lowest {min(timed):.1f} highest {max(timed):.1f} of {len(timed)}"
            )
    return is_well


def main() -> int:
    parser = base_parser(__doc__)
    add_workload_options(parser)
    args = parse(parser)
    weftcl, *others = args.platforms
    if len(others) > 1 or args.json or args.device_type != "cpu":
        parser.error("name WeftCL and, if you like, Oclgrind; there is no JSON and no GPU")
    with tempfile.TemporaryDirectory() as folder:
        findings = Path(folder, "findings")
        args.platforms = platforms_for(weftcl, others[0] if others else None, findings)
        ratios = SPEEDUPS if others else SLOWDOWNS
        return 0 if report(chosen_workloads(parser, args), args, ratios, findings) else 1


if __name__ == "__main__":
    sys.exit(main())
