"""Other people's reports, where a folder of them lies beside the checkout."""

import json
from pathlib import Path

import pytest

from weftcl import report

CORPUS = Path(__file__).parents[3] / "shared" / "reports" / "corpus"
INDEX = CORPUS / "expected.json"
EXPECTED = json.loads(INDEX.read_text())["files"] if INDEX.exists() else {}


@pytest.mark.parametrize("name", EXPECTED)
def test_facts_and_diagnoses(name):
    expected, parsed = EXPECTED[name], report.read(CORPUS / name)
    assert parsed.platform_count == expected["platforms"]
    assert len(parsed.devices) == len(expected["devices"])
    for device, facts in zip(parsed.devices, expected["devices"], strict=True):
        assert {key: getattr(device, key) for key in facts} == facts

    findings = report.diagnose((CORPUS / name).read_bytes())
    assert set(expected["diagnoses"]) <= {finding.id for finding in findings}
    assert all(f.severity == "note" or f.id in expected["diagnoses"] for f in findings)

    printed = report.parse(report.render(parsed))
    assert report.to_json(printed) == {**report.to_json(parsed), "unparsed": []}
