#!/usr/bin/env python3
"""Check and time OpenCL workloads on several platforms. The first platform is the one judged."""

import argparse
import json
import math
import runpy
import statistics
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
from platforms import base_parser, parse
from remote import Failure, Remote
from spec import Case, Launch, Workload


@dataclass
class Outcome:
    """One workload on one platform. `ms` is set only if both checks pass."""

    status: str = "ok"
    ms: float | None = None
    detail: str = ""
    device: str = ""
    rounds_ms: list[float] = field(default_factory=list)


Row = dict[str, Outcome]


def load_workloads(directory: Path) -> dict[str, Workload]:
    modules = [runpy.run_path(str(path)) for path in sorted(directory.glob("*.py"))]
    return {make.__name__: make for module in modules for make in module["WORKLOADS"]}


@contextmanager
def recording(outcome: Outcome) -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        outcome.status, outcome.detail, outcome.rounds_ms = failure.kind, str(failure), []


def verify(remote: Remote, case: Case) -> None:
    for check, got in zip(case.checks.values(), remote.ask("read_results"), strict=True):
        if problem := check(got):
            raise Failure("wrong", problem)


def measure(source: str, case: Case, args: argparse.Namespace) -> Row:
    row = {platform.name: Outcome() for platform in args.platforms}
    with ExitStack() as stack:
        remotes = {
            p.name: stack.enter_context(closing(Remote(p, args.timeout))) for p in args.platforms
        }

        def standing(shift: int = 0) -> list[tuple[Remote, Outcome]]:
            pairs = [(remotes[name], row[name]) for name in row if row[name].status == "ok"]
            return [pairs[(i + shift) % len(pairs)] for i in range(len(pairs))]

        for remote, outcome in standing():
            with recording(outcome):
                remote.ask((args.device_type, source, case.launches, list(case.checks)))
                outcome.device = remote.ask("first_run")
                verify(remote, case)
        for turn in range(args.rounds):
            for remote, outcome in standing(turn):
                with recording(outcome):
                    outcome.rounds_ms.append(1e3 * min(remote.ask("time_round")))
        for remote, outcome in standing():
            with recording(outcome):
                verify(remote, case)
                outcome.ms = min(outcome.rounds_ms)
    return row


def ratio(row: Row) -> float | None:
    """The fastest other platform's time over the first platform's: above 1 is a win."""
    first, *others = (outcome.ms for outcome in row.values())
    rivals = [ms for ms in others if ms is not None]
    return min(rivals) / first if first is not None and rivals else None


def print_line(label: str, cells: list[str]) -> None:
    print(f"{label:<16}" + "".join(f" {cell:>11}" for cell in cells), flush=True)


def report(rows: dict[str, Row], args: argparse.Namespace) -> int:
    """Prints the notes and the last line; returns how many workloads the first platform failed."""
    for platform in args.platforms:
        outcomes = {workload: row[platform.name] for workload, row in rows.items()}
        for device in sorted({o.device for o in outcomes.values() if o.device}):
            print(f"{platform.name}: {device}")
        for workload, outcome in outcomes.items():
            if outcome.detail:
                print(f"{platform.name}: {workload}: {outcome.detail[:1000]}")
    ratios = {name: value for name, row in rows.items() if (value := ratio(row)) is not None}
    failed = sum(row[args.platforms[0].name].ms is None for row in rows.values())
    geomean = statistics.geometric_mean(ratios.values()) if ratios else None
    worst = min(ratios, key=ratios.__getitem__, default=None)
    if args.json:
        results = {name: {p: asdict(o) for p, o in row.items()} for name, row in rows.items()}
        summary = {"geomean": geomean, "worst": worst, "failed": failed, "scale": args.scale}
        args.json.write_text(json.dumps(summary | {"ratios": ratios, "results": results}, indent=1))
    print(
        f"geomean {geomean or math.nan:.2f} worst {min(ratios.values(), default=math.nan):.2f}"
        f" ({worst or '-'}) failed {failed}"
    )
    return failed


def add_workload_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", type=lambda text: text.split(","), metavar="a,b")
    parser.add_argument("--workloads", type=Path, default=Path(__file__).parent / "workloads")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the work")


def chosen_workloads(
    parser: argparse.ArgumentParser, args: argparse.Namespace
) -> Iterator[tuple[str, str, Case]]:
    """The name, source and case of each. A case is made when its turn comes."""
    workloads = load_workloads(args.workloads)
    if not workloads:
        parser.error(f"no workloads in {args.workloads}")
    if unknown := set(args.only or []) - set(workloads):
        parser.error(f"unknown: {', '.join(sorted(unknown))}; known: {', '.join(workloads)}")
    if not args.scale > 0:
        parser.error("--scale must be above 0")

    def make(name: str) -> tuple[str, str, Case]:
        case = workloads[name](np.random.default_rng(zlib.crc32(name.encode())), args.scale)
        has_source = any(isinstance(step, Launch) for step in case.launches)
        return name, (args.workloads / f"{name}.cl").read_text() if has_source else "", case

    return map(make, args.only or workloads)


def main() -> int:
    parser = base_parser(__doc__)
    add_workload_options(parser)
    args = parse(parser)
    workloads = chosen_workloads(parser, args)
    print_line("ms", [platform.name for platform in args.platforms] + ["ratio"])
    rows: dict[str, Row] = {}
    for name, source, case in workloads:
        row = rows[name] = measure(source, case, args)
        cells = [o.status if o.ms is None else f"{o.ms:.2f}" for o in row.values()]
        print_line(name, [*cells, "-" if (value := ratio(row)) is None else f"{value:.2f}"])
    return 1 if report(rows, args) else 0


if __name__ == "__main__":
    sys.exit(main())
