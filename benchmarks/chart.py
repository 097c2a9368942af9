#!/usr/bin/env python3
"""Draw the figures of `run.py --json` as a chart of the first platform's lead over each other one.

python chart.py speed.json speed.svg
"""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt

TICKS = [0.5, 1, 2, 5, 10, 20, 50, 100]


def draw(figures: dict, names: dict[str, str]) -> plt.Figure:
    workloads = sorted(figures["ratios"], key=figures["ratios"].get)
    rows = [figures["results"][workload] for workload in workloads]
    ours, *peers = rows[0]
    figure, axes = plt.subplots(figsize=(7, 0.22 * len(rows) + 1), layout="constrained")
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick}\N{MULTIPLICATION SIGN}" for tick in TICKS])
    axes.set_yticks(range(len(rows)), workloads)
    axes.minorticks_off()
    for peer, marker in zip(peers, "oDs^v", strict=False):
        leads = [(row[peer]["ms"] or float("nan")) / row[ours]["ms"] for row in rows]
        axes.plot(leads, range(len(rows)), marker, markersize=5, label=names.get(peer, peer))
    axes.axvline(1, color="black", linewidth=1)
    axes.grid(color="0.9")
    axes.set_xlabel(f"how many times as fast {names.get(ours, ours)} is")
    axes.legend(title="compared with", loc="lower right")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("figures", type=Path)
    parser.add_argument("chart", type=Path)
    parser.add_argument("names", nargs="*", metavar="PLATFORM=LABEL")
    args = parser.parse_args()
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9}
    names = dict(name.split("=", 1) for name in args.names)
    draw(json.loads(args.figures.read_text()), names).savefig(args.chart, metadata={"Date": None})


if __name__ == "__main__":
    main()
