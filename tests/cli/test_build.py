import re

import pytest

from weftcl.cli import main

SOURCE = """#include "scale.h"
kernel void scale(global float *x) { x[get_global_id(0)] *= SCALE * EXTRA; }
kernel void pick(global float *x, global int *at) {
    x[get_global_id(0)] = x[at[get_global_id(0)]];
}
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "scale.h").write_text("#define SCALE 2\n")
    path = tmp_path / 'my "kernels".cl'
    path.write_text(SOURCE)
    return str(path)


def test_remarks_name_each_kernel_and_its_width(file, capsys):
    assert main(["build", "-D", "EXTRA=3", file, "-cl-std=CL3.0", "--width", "8"]) == 0
    out = capsys.readouterr().out
    assert re.findall(r"Kernel (\w+) was successfully vectorized \(8\)", out) == ["scale", "pick"]
    assert re.search(r":4\b.*gather", out)


def test_the_assembly_of_one_kernel_can_be_shown(file, capsys):
    assert main(["build", file, "-DEXTRA=3", "--kernel", "scale", "--show", "assembly"]) == 0
    out = capsys.readouterr().out
    assert out.startswith("; scale: assembly\n") and "mul" in out and "Kernel pick" not in out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_errors_name_the_file(file, capsys, encoding):
    with open(file, "w", encoding=encoding, newline="\r\n") as saved:
        saved.write(SOURCE)
    assert main(["build", file]) == 1
    assert capsys.readouterr().err.startswith(f"{file}:2:69: error: use of undeclared identifier")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--kernel", "absent"], "it has: scale, pick"),
        (["--show", "absent"], "there is no stage 'absent'"),
        (["-fplugin=x.so"], "is not an option"),
    ],
)
def test_a_wrong_choice_gets_one_sentence(file, capsys, words, message):
    assert main(["build", file, "-DEXTRA=3", *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
