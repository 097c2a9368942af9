"""The platform inside a C program."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

from tests import support
from tests.driver.raw import LIBRARY, SIGNATURES

NAME = f"python3.{sys.version_info.minor}"

pytestmark = pytest.mark.skipif(
    not (shutil.which("cc") and Path("/usr/include/CL/cl.h").exists()),
    reason="needs a C compiler and the OpenCL headers",
)


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    program, source = tmp_path_factory.mktemp("host") / "host", Path(__file__).with_name("host.c")
    libraries = [LIBRARY, "-ldl", "-lm", "-lpthread"]
    subprocess.run(["cc", "-D_GNU_SOURCE", source, *libraries, "-o", program], check=True)
    return program


@pytest.fixture
def run(host):
    return lambda scenario, **env: support.run_process([host, scenario], env=env).check()


def test_a_process_whose_main_thread_has_left_ends_by_itself(run):
    assert run("main_leaves").stderr == ""


@pytest.mark.parametrize("workers", [1, 5])
def test_eight_threads_keep_their_order_across_shared_queues(run, workers):
    assert run("crowd", ROUNDS=3000, WEFTCL_THREADS=workers).stderr == ""


def test_a_cancelled_thread_ends_only_after_its_call_has_returned(run):
    assert run("cancelled").stderr == ""


def test_a_callback_may_end_its_thread(run):
    assert run("callback_ends_its_thread").stderr == ""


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


def test_ctrl_c_ends_a_program_in_an_endless_kernel(host):
    assert support.run_process([host, "endless"]).signal == signal.SIGINT


def test_no_python_is_loaded(run):
    assert run("without_python").stderr == ""


def test_the_library_needs_libc_alone_and_exports_only_opencl():
    with LIBRARY.open("rb") as file:
        library = ELFFile(file)
        needed = {
            tag.needed for tag in library.get_section_by_name(".dynamic").iter_tags("DT_NEEDED")
        }
        symbols = library.get_section_by_name(".dynsym").iter_symbols()
        exported = {symbol.name for symbol in symbols if symbol["st_shndx"] != "SHN_UNDEF"}
    assert all(
        name.startswith(("libc.", "libm.", "libdl.", "libpthread.", "ld-")) for name in needed
    )
    assert exported == {*SIGNATURES, "clIcdGetPlatformIDsKHR"}
