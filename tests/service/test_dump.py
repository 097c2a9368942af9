import os
import sys
from pathlib import Path

import pytest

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


@pytest.mark.parametrize(
    "head",
    [
        "__kernel void __attribute__ ((reqd_work_group_size(8, 1, 1))) add(global int *p)",
        "kernel __attribute__((work_group_size_hint(8, 1, 1)))\nvoid add(global int *p)",
        "void __kernel\nadd(global int *p)",
    ],
)
def test_a_dump_is_named_after_its_first_kernel(tmp_path, head):
    step = Step("build", host_target(), b"", f"{head} {{}}".encode())
    dump(Build(step, b"\1\2\3\4", b""), str(tmp_path))
    assert (tmp_path / "add-01020304.cl").exists()
