"""What every command does alike: errors in one sentence, and progress on a terminal alone."""

import sys

import pytest

from tests.support import ROOT, run_process
from weftcl.cli import main

REPORT = ROOT / "tests" / "report" / "samples" / "two-devices.txt"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "k.cl").write_text("kernel void é(global int *x) { *x = 1; }", encoding="utf-8")
    return tmp_path


def shell(line, folder):
    script = f'weftcl() {{ "$0" -m weftcl "$@"; }}; {line}'
    return run_process(["sh", "-c", script, sys.executable, REPORT], cwd=folder)


@pytest.mark.parametrize(
    "line",
    [
        "weftcl",
        "weftcl frobnicate",
        "weftcl build k.cl --width 3",
        "weftcl build k.cl >/dev/full",
        "weftcl diff a b c",
        "weftcl info --timeout soon",
        'weftcl parse "$1" >/dev/full',
        "weftcl parse - <&-",
    ],
)
def test_an_error_is_one_line(line, folder):
    outcome = shell(line, folder)
    (sentence,) = outcome.stderr.splitlines()
    assert (outcome.status, sentence[:6]) == (2, "weftcl")


@pytest.mark.parametrize(
    "line", ['weftcl parse "$1" >&-', "export PYTHONIOENCODING=ascii; weftcl build k.cl"]
)
def test_a_closed_or_narrow_output_is_no_error(line, folder):
    assert shell(line, folder).check().stderr == ""


def test_progress_shows_on_a_terminal_and_leaves_nothing_behind(folder, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(["build", str(folder / "k.cl")]) == 0
    *steps, last = capsys.readouterr().err.split("\r\x1b[K")
    assert ("compiling é..." in steps, last) == (True, "")
