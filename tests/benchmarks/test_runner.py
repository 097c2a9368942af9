"""The benchmark runner, on little work. No time is judged."""

import json
import re
import sys

import pytest

from tests.support import ROOT, run_process

BENCHMARKS = ROOT / "benchmarks"
OFF_BY_ONE = """
import numpy as np
from spec import Case, Launch, blank, exact

def count(rng, scale):
    out = blank(np.int32, 4)
    return Case([Launch("count", (4,), None, [out])], {out: exact(np.arange(1, 5))})

WORKLOADS = [count]
"""


@pytest.fixture(scope="module")
def vendors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("vendors")
    run_process([sys.executable, "-m", "weftcl", "register", "--dir", folder]).check()
    return folder


def benchmark(*words):
    return run_process([sys.executable, BENCHMARKS / "run.py", "--rounds=1", *words])


@pytest.mark.parametrize(
    ("folder", "name"), [("workloads", "reduce"), ("other_workloads", "pyopencl_arrays")]
)
def test_a_right_result_gets_a_time(vendors, tmp_path, folder, name):
    figures = tmp_path / "figures.json"
    options = ["--workloads", BENCHMARKS / folder, "--only", name, "--scale=0.02"]
    benchmark(f"weft={vendors}", *options, "--json", figures).check()
    outcome = json.loads(figures.read_text())["results"][name]["weft"]
    assert outcome["ms"] > 0
    assert outcome["device"].startswith("WeftCL")


def test_a_wrong_result_gets_no_time(vendors, tmp_path):
    (tmp_path / "count.py").write_text(OFF_BY_ONE)
    (tmp_path / "count.cl").write_text("kernel void count(global int *out) { *out = 1; }")
    outcome = benchmark(f"weft={vendors}", "--workloads", tmp_path)
    assert outcome.status == 1
    assert "weft: count: wrong: 3 of 4 differ" in outcome.stdout


def test_weftcl_does_not_stand_in_for_a_platform_that_fails_to_load(tmp_path):
    (tmp_path / "absent.icd").write_text("libabsent.so\n")
    outcome = benchmark(f"peer={tmp_path}", "--only=triad", "--scale=0.01")
    assert outcome.status == 1
    assert "peer: triad: error: libabsent.so" in outcome.stdout


def test_a_whole_job_is_timed_cold_and_warm(vendors):
    command = [sys.executable, BENCHMARKS / "jobs.py", f"weft={vendors}", "--rounds=1"]
    outcome = run_process([*command, "--workloads", BENCHMARKS / "habits", "--only=chunk_update"])
    cold, warm = re.search(
        r"chunk_update +([\d.]+) +\S+ +([\d.]+)", outcome.check().stdout
    ).groups()
    assert float(cold) > 0 and float(warm) > 0
