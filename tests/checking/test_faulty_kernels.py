import json
import sys

import pytest

from tests.checking.corpus import FILES, faults_in
from tests.support import ROOT, run_process

FAULTS = [fault for file in FILES for fault in faults_in(file)]
each_fault = pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.kernel)


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    output = tmp_path_factory.mktemp("checking") / "findings.json"
    check = [sys.executable, "-m", "weftcl", "run", "--check=races", "--findings", output, "--"]
    outcome = run_process([*check, sys.executable, "-m", "tests.checking.corpus", *FILES], cwd=ROOT)
    assert outcome.status == 1, outcome.stderr
    return json.loads(output.read_text())["findings"]


@each_fault
def test_a_fault_is_found_at_its_lines(fault, findings):
    own = [each for each in findings if each["kernel"] == fault.kernel]
    assert fault.kind in {finding["kind"] for finding in own}
    places = [access for finding in own for access in (finding, finding["other"]) if access]
    assert {place["line"] for place in places} == fault.lines
    lines = fault.file.read_text().splitlines()
    assert all(place["text"] == lines[place["line"] - 1].strip() for place in places)
