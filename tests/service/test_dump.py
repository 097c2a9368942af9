import os
import sys
from pathlib import Path

from tests.support import run_process
from weftcl.protocol.messages import Build, Header, Step
from weftcl.protocol.processor import host_target
from weftcl.service.dump import dump

SOURCE = b"""
#include "near.h"
#include "sub/embedded.h"
kernel void add(global int *out) { *out = NEAR + EMBEDDED + sizeof(TEXT); }
"""


def test_a_dumped_program_builds_from_anywhere_and_its_text_stays_text(tmp_path):
    working, folder = tmp_path / "work", tmp_path / "my dump"
    (working / "my files").mkdir(parents=True)
    (working / "my files" / "near.h").write_text("#define NEAR 1")
    headers = Header(b"sub/embedded.h", b"#define EMBEDDED 2"), Header(b"../../outside.h", b"")
    options = rb'-I "my files" -D "TEXT=\"$(touch marker)\""'
    step = Step("compile", host_target(), options, SOURCE, headers=headers)
    dump(Build(step, b"\1\2\3\4", bytes(working)), str(folder))

    assert (folder / "add-01020304.cl").read_bytes() == SOURCE
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    outcome = run_process([folder / "add-01020304.sh"], env={"PATH": path}, cwd=tmp_path).check()
    assert "add" in outcome.stdout
    assert sorted(tmp_path.iterdir()) == [folder, working]
