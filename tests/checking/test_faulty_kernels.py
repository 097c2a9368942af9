import json
import re
import sys
from pathlib import Path

import pytest

from tests.checking.corpus import FILES, faults_in
from tests.support import ROOT, run_process
from weftcl.protocol.findings import KINDS

FAULTS = [fault for file in FILES for fault in faults_in(file)]
CORPUS = [sys.executable, "-m", "tests.checking.corpus", *FILES]
OCLGRIND = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
OCLGRIND_WORDS = {
    "out-of-bounds": r"Invalid \w+ of size",
    "null-access": r"Invalid \w+ of size",
    "misaligned-access": "is not aligned",
    "read-only-write": "read-only buffer",
    "barrier-divergence": "divergence",
    "uninitialized-read": "Uninitialized",
    "data-race": "data race",
}
BEYOND_OCLGRIND = ("rows_and_fields", "unwritten_private", "buffer_states")
"""It finds some of these, and reports an unwritten value where it is stored."""
OCLGRIND_LINES = {
    "no_sampler_to_clamp": set(),  # It does not test the coordinates of a read.
    "long_async_copy": {40},  # It makes the copy at the wait.
}


def each_of(faults):
    return pytest.mark.parametrize("fault", faults, ids=lambda fault: fault.kernel)


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    output = tmp_path_factory.mktemp("checking") / "findings.json"
    check = [sys.executable, "-m", "weftcl", "run", "--check=races", "--findings", output, "--"]
    outcome = run_process([*check, *CORPUS], cwd=ROOT)
    assert outcome.status == 1, outcome.stderr
    return json.loads(output.read_text())["findings"]


@pytest.mark.slow
@each_of(FAULTS)
def test_a_fault_is_found_at_its_lines(fault, findings):
    own = [each for each in findings if each["kernel"] == fault.kernel]
    assert fault.kind in {finding["kind"] for finding in own}
    places = [access for finding in own for access in (finding, finding["other"]) if access]
    assert {place["line"] for place in places} == fault.lines
    lines = fault.file.read_text().splitlines()
    assert all(place["text"] == lines[place["line"] - 1].strip() for place in places)


def test_each_kind_has_several_kernels():
    assert all(sum(fault.kind == kind for fault in FAULTS) >= 3 for kind in KINDS)


@pytest.fixture(scope="module")
def oclgrind_reports(tmp_path_factory):
    if not OCLGRIND.exists():
        pytest.skip("needs Debian's oclgrind")
    vendors = tmp_path_factory.mktemp("vendors")
    (vendors / "oclgrind.icd").write_text(f"{OCLGRIND}\n")
    variables = {
        "OCL_ICD_VENDORS": f"{vendors}/",
        "WEFTCL_TEST_PLATFORM": "Oclgrind",
        "WEFTCL_TEST_DEVICE_TYPE": "cpu",
        "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable",
        "OCLGRIND_DATA_RACES": 1,
        "OCLGRIND_UNINITIALIZED": 1,
        "OCLGRIND_MAX_ERRORS": 10**6,
    }
    return re.split(r"\n(?=\w)", run_process(CORPUS, cwd=ROOT, env=variables).check().stderr)


@pytest.mark.slow
@each_of([f for f in FAULTS if f.kind in OCLGRIND_WORDS and f.file.stem not in BEYOND_OCLGRIND])
def test_oclgrind_finds_the_same_kind_at_the_same_lines(fault, oclgrind_reports):
    pattern = re.compile(rf"{OCLGRIND_WORDS[fault.kind]}.*\n\s*Kernel: +{fault.kernel}\n")
    own = "".join(filter(pattern.search, oclgrind_reports))
    lines = set(map(int, re.findall(r"At line (\d+)", own)))
    assert lines == OCLGRIND_LINES.get(fault.kernel, fault.lines)
