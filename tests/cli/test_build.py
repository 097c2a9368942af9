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


def test_the_code_for_a_launch_knows_its_values(tmp_path, capsys):
    path = tmp_path / "k.cl"
    path.write_text("kernel void k(global int *x, int n) { x[get_global_id(0)] = x[n] * n; }")
    launch = ["--global-size", "4096", "--arg", "n=-12345"]
    assert main(["build", str(path), *launch, "--show", "prepare", "--time"]) == 0
    out = capsys.readouterr().out
    assert "-12345" in out and re.search(r"\d ms  plan_accesses\n", out)


def test_an_optimization_can_be_skipped(file, capsys):
    words = ["build", file, "-DEXTRA=3", "--kernel", "scale", "--show", "assume_interior"]
    assert main([*words, "--skip", "assume_interior"]) == 0
    assert "assume_interior has nothing to show" in capsys.readouterr().out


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
        (["--skip", "absent"], "there is no stage 'absent'"),
        (["--arg", "x=3"], "there is no integer argument 'x'"),
        (["--global-size", "10", "--local-size", "4"], "must divide"),
        (["-fplugin=x.so"], "is not an option"),
    ],
)
def test_a_wrong_choice_gets_one_sentence(file, capsys, words, message):
    assert main(["build", file, "-DEXTRA=3", *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
