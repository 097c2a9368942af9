"""Other people's reports, where a folder of them lies beside the checkout."""

import json
import re
from pathlib import Path

import pytest

from weftcl import report

REPORTS = Path(__file__).parents[3] / "shared" / "reports"
CORPUS = REPORTS / "corpus"
EXPECTED, PASTES = (
    json.loads(index.read_text())["files"] if index.exists() else {}
    for index in (CORPUS / "expected.json", REPORTS / "pastes" / "expected.json")
)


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


@pytest.mark.parametrize("name", PASTES)
def test_pastes_with_more_than_a_report(name):
    expected, parsed = PASTES[name], report.read(REPORTS / "pastes" / name)
    if "platforms" in expected:
        assert parsed.platform_count == expected["platforms"]
        for device, facts in zip(parsed.devices, expected["devices"], strict=True):
            assert {key: getattr(device, key) for key in facts} == facts
    findings = report.diagnose((REPORTS / "pastes" / name).read_bytes())
    problems = [finding for finding in findings if finding.severity != "note"]
    assert set(expected["diagnoses"]) <= {finding.id for finding in problems}
    assert any(re.search(expected.get("says", ""), finding.verdict) for finding in problems)
