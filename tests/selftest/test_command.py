import os
import shlex
import signal
import time
from contextlib import closing

import numpy as np
import pytest

from tests.support.devices import chosen_device_type
from weftcl import __version__
from weftcl.cli import main
from weftcl.selftest import groups
from weftcl.selftest.runner import Runner
from weftcl.selftest.trial import Skip


@pytest.fixture
def which(device):
    return f"{device.platform.name}: {device.name.strip()}"


def wrong(trial):
    trial.expect_text("a heading", expected="a", actual="b")
    out = np.zeros(2, np.int32)
    trial.run("kernel void k(global int *out) { out[1] = 7; }", (1,), None, out)
    trial.expect_numbers("a store", expected=[0, 8], actual=out)


def unbuildable(trial):
    trial.run("kernel void k() { missing; }", (1,), None)


def crashing(trial):
    os.kill(os.getpid(), signal.SIGKILL)


def hanging(trial):
    time.sleep(1000)


def unsupported(trial):
    raise Skip("the device has no wings")


def right(trial):
    trial.expect_numbers("a sum", expected=2, actual=1 + 1)


def test_the_device_passes(device, which, capsys):
    status = main(["test", "--device", which])
    output = capsys.readouterr().out
    assert status == 0, output
    versions, platform, named_device = output.splitlines()[:3]
    assert versions.startswith(f"weftcl {__version__}, pyopencl ")
    assert platform.startswith(f"platform: {device.platform.name}")
    assert named_device.startswith(f"device: {device.name.strip()}")
    assert ", 0 failed, 0 ended in an error" in output
    assert chosen_device_type() == "gpu" or ", 0 skipped" in output


def test_every_check_runs_whatever_came_before(which, monkeypatch, capsys):
    checks = {f"made.{f.__name__}": f for f in (wrong, unbuildable, crashing, unsupported, right)}
    monkeypatch.setattr(groups, "all_checks", lambda: checks)
    assert main(["test", "--device", which]) == 1
    output = " ".join(capsys.readouterr().out.split())
    assert "made.wrong failed wrong text in a heading (no kernel ran): first difference" in output
    assert "wrong values in a store (a kernel ran): 1 of 2 differ, first at index [1]" in output
    assert "made.unbuildable error RuntimeError: clBuildProgram failed" in output
    assert "made.crashing error the process crashed: Killed" in output
    assert "made.unsupported skipped the device has no wings made.right passed" in output
    again = " ".join(shlex.join(["weftcl", "test", "--device", which, "made.wrong"]).split())
    assert output.endswith(
        f"1 passed, 1 failed, 2 ended in an error, 1 skipped To run one again: {again}"
    )


def test_a_hang_is_an_error(which):
    with closing(Runner(which, time_limit=0.1)) as runner:
        assert runner.run(hanging) == ("error", ("no result in 0.1 s",))


def test_groups_and_single_checks_can_be_chosen(capsys):
    assert main(["test", "--list", "kernels.ids", "buffers"]) == 0
    assert capsys.readouterr().out.split() == ["buffers.copies", "buffers.map", "kernels.ids"]


@pytest.mark.parametrize(
    ("words", "message"),
    [(["kernel"], "no check or group is named 'kernel'"), (["--device", "abacus"], "'abacus'")],
)
def test_a_wrong_name_gets_one_sentence(words, message, capsys):
    assert main(["test", *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
