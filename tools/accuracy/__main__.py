"""Print the largest error of each math builtin, as a Markdown table.

Example: python -m tools.accuracy --samples 100000 exp log
"""

import argparse
import math
import sys

from rich.console import Console
from rich.progress import track

from tests import support
from tests.support import devices
from tools.accuracy.functions import FUNCTIONS, TYPES
from tools.accuracy.measure import Meter


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.accuracy", description=__doc__)
    parser.add_argument("names", nargs="*", help="the functions to measure (default: all)")
    parser.add_argument("--samples", type=int, default=1_000_000, help="per function and type")
    parser.add_argument("--seed", type=int, default=0)
    devices.add_options(parser.add_argument)
    options = parser.parse_args()
    if unknown := set(options.names) - {function.name for function in FUNCTIONS}:
        parser.error(f"no such function: {', '.join(sorted(unknown))}")
    chosen = [f for f in FUNCTIONS if not options.names or f.name.split(",")[0] in options.names]

    devices.choose(options.platform, options.device_type)
    try:
        queue = support.open_queue()
    except support.NoDevice as absent:
        parser.error(str(absent))
    meters = {real: Meter(queue, real, [f for f in chosen if real in f.limits]) for real in TYPES}

    rows = [["function", *TYPES], ["---"] * (1 + len(TYPES))]
    misses = []
    console = Console(stderr=True)
    for function in track(chosen, "Measuring", console=console, disable=not console.is_terminal):
        cells = dict.fromkeys(TYPES, "")
        for real, limit in function.limits.items():
            worst = meters[real].worst(function, options.samples, options.seed)
            cells[real] = _cell(worst.error, limit)
            if worst.error > limit:
                misses.append(f"{function.name} in {real} is past its limit: {worst}")
        rows.append([function.name, *cells.values()])
    for row in rows:
        print(f"| {' | '.join(row)} |")
    for miss in misses:
        print(miss, file=sys.stderr)
    return 1 if misses else 0


def _cell(error: float, limit: float) -> str:
    if math.isinf(error):
        return "wrong"
    return f"{error:.2f} ({limit})" if limit else "exact"


if __name__ == "__main__":
    sys.exit(main())
