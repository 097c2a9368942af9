"""The platform inside a C program, which has to bring a Python of its own."""

import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests import support
from tests.driver.raw import SHIM

NAME = f"python3.{sys.version_info.minor}"
LIBPYTHON = Path(sysconfig.get_config_var("LIBDIR"), f"lib{NAME}.so.1.0")

pytestmark = pytest.mark.skipif(
    not (shutil.which("cc") and Path("/usr/include/CL/cl.h").exists() and LIBPYTHON.exists()),
    reason="needs a C compiler, the OpenCL headers and a shared libpython",
)


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    program, source = tmp_path_factory.mktemp("host") / "host", Path(__file__).with_name("host.c")
    libraries = [SHIM, "-ldl", "-lm", "-lpthread"]
    subprocess.run(["cc", "-D_GNU_SOURCE", source, *libraries, "-o", program], check=True)
    return program


@pytest.fixture
def run(host):
    return lambda scenario, **env: support.run_process([host, scenario], env=env).check()


def test_a_thread_keeps_one_python_state_until_it_ends(run):
    assert run("threads").stderr == ""


def test_signals_locale_and_rounding_stay_the_programs_and_other_pythons_are_ignored(run, tmp_path):
    for name in ("python", "python3", NAME):
        (tmp_path / name).symlink_to("/bin/false")
    (tmp_path / "struct.py").write_text("raise SystemExit('the wrong library')")
    wrong = {"PATH": tmp_path, "PYTHONHOME": tmp_path, "PYTHONPATH": tmp_path}
    assert run("guest", **wrong, LANG="C", LC_ALL=None, LC_CTYPE=None).stderr == ""


def test_a_forked_child_and_its_parent_both_work(run):
    assert run("forks").stderr == ""


def test_an_exit_handler_can_still_run_kernels(run):
    assert run("late").stderr == ""


def test_a_compiler_that_has_gone_breaks_no_pipe(run):
    assert run("lost_compiler", WEFTCL_CACHE_MIB=0).stderr == ""


def test_ctrl_c_ends_a_program_in_an_endless_kernel(host):
    assert support.run_process([host, "endless"]).signal == signal.SIGINT


def test_listing_starts_no_python(run):
    assert run("listing").stderr == ""


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ([], "was not found"),
        ([f"bin/{NAME}"], "no standard library"),
        ([f"bin/{NAME}", f"lib/{NAME}/os.py"], "no shared library"),
    ],
)
def test_without_a_usable_python_there_is_no_device_and_one_line(run, tmp_path, files, reason):
    for name in files:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).touch(0o755)
    (line,) = run("no_device", WEFTCL_PYTHON=tmp_path / "bin" / NAME).stderr.splitlines()
    assert line.startswith("weftcl: no device is offered")
    assert reason in line


def test_a_local_libpython_is_used_once_the_program_has_started_it(run):
    assert (
        "has not started"
        in run("own_python", LIBPYTHON=LIBPYTHON, PYTHONHOME=sys.base_prefix).stderr
    )
