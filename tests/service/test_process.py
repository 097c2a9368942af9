"""A build that includes a FIFO stands still in clang until the test opens the other end."""

import os
import resource
import select
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from tests import support
from tests.service.support import helpers, result_or_error, service_process, stored_by
from tests.support import ROOT, call_in_child, run_in_child, run_process

pytestmark = pytest.mark.usefixtures("folder")


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    return tmp_path / "fifo"


def build_including(fifo):
    return result_or_error(1, f'#include "{fifo}"')


def wait_for_reader_to_go(writer):
    watch = select.poll()
    watch.register(writer, select.POLLERR)
    assert watch.poll(60_000), "clang is still running"


def reader_of(fifo):
    """A process has the FIFO among its files only once its `open` has returned."""
    while True:
        for pid, (parent, _) in helpers().items():
            if any(file.resolve() == fifo for file in Path(f"/proc/{pid}/fd").iterdir()):
                return pid, parent


def kill_during_builds(fifo):
    logs = []
    for victim in range(2):
        with ThreadPoolExecutor() as pool:
            log = pool.submit(build_including, fifo)
            with open(fifo, "w") as writer:
                os.kill(reader_of(fifo)[victim], signal.SIGKILL)
                wait_for_reader_to_go(writer)
            logs.append(log.result())
    return logs, stored_by(4)


def test_killing_clang_or_its_worker_fails_only_that_build(fifo):
    (clang, worker), result = call_in_child(kill_during_builds, fifo)
    assert "clang was ended by signal 9" in clang
    assert "the compiler crashed, was killed or ran out of memory" in worker
    assert result == 4


def kill_the_service_between_build_and_launch():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    queue, out = support.open_queue(), np.zeros(1, np.int32)
    program = support.build(queue.context, "kernel void k(global int *out) { *out = 4; }")
    os.kill(service_process(), signal.SIGKILL)
    support.launch(queue, program.k, 1, None, out)
    return out[0]


def test_a_service_is_replaced_unnoticed_even_if_children_are_ignored():
    assert call_in_child(kill_the_service_between_build_and_launch) == 4


def test_the_time_limit_ends_a_build(fifo):
    assert "limit of 1 s" in call_in_child(build_including, fifo, env={"WEFTCL_BUILD_SECONDS": 1})


def die_during_build(fifo, whom):
    if (program := os.fork()) == 0:
        build_including(fifo)
    with open(fifo, "w") as writer:
        if whom == "service":
            os.kill(program, signal.SIGSTOP)
            os.kill(service_process(), signal.SIGKILL)
        else:
            os.kill(program, signal.SIGKILL)
        wait_for_reader_to_go(writer)
    os.kill(program, signal.SIGKILL)


@pytest.mark.parametrize("whom", ["program", "service"])
def test_the_tools_end_with_those_they_work_for(fifo, whom):
    call_in_child(die_during_build, fifo, whom, env={"WEFTCL_CACHE_MIB": 0})


def build_on_both_sides_of_a_fork():
    reader, writer = os.pipe()
    os.set_inheritable(writer, True)
    stored_by(1)
    os.close(writer)
    assert os.read(reader, 1) == b"", "the service holds none of our files open"
    with pytest.raises(ChildProcessError):
        os.wait()
    if (child := os.fork()) == 0:
        os._exit(stored_by(2))
    return stored_by(3), os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def test_the_service_is_no_child_and_a_forked_child_has_its_own():
    assert call_in_child(build_on_both_sides_of_a_fork) == (3, 2)


def build_after_closing_descriptors(folder):
    stored_by(1)
    os.closerange(0, 256)
    first = stored_by(2)
    os.closerange(0, 256)
    files = [os.open(folder / f"log{n}", os.O_RDWR | os.O_CREAT) for n in range(8)]
    second = stored_by(3)
    return first, second, [os.fstat(file).st_size for file in files]


def test_descriptors_may_be_closed_and_reused(tmp_path):
    assert call_in_child(build_after_closing_descriptors, tmp_path) == (2, 3, [0] * 8)


def build_under_a_memory_cap():
    import pyopencl  # noqa: F401

    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + 2**28, resource.RLIM_INFINITY))
    return result_or_error(1, "#define A(x) x x x x x x x x\n" + "A(" * 10 + ";" + ")" * 10)


def test_a_cap_on_memory_fails_the_build_with_a_log():
    assert "error: " in call_in_child(build_under_a_memory_cap, env={"OPENBLAS_NUM_THREADS": 1})


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("WEFTCL_ZIG", "/nowhere/zig", "WEFTCL_ZIG=/nowhere/zig is ignored"),
        ("WEFTCL_ZIG", "/usr", "cannot run /usr"),
        ("WEFTCL_PYTHON", "/bin/ls", "run by /bin/ls, ended unexpectedly:\n/bin/ls: "),
        ("WEFTCL_CPU", "abacus", "cannot compile for the processor 'abacus'"),
    ],
)
def test_a_broken_installation_is_named(variable, value, words):
    outcome = run_in_child(result_or_error, 1, env={variable: value}).check()
    assert words in f"{outcome.value}{outcome.stderr}"


def build_without_memfd_create():
    del os.memfd_create, os.MFD_CLOEXEC
    from weftcl.compiler.llvm import toolchain

    with toolchain.memory_file(b"int x;") as path:
        return toolchain.pipe(["-cc1", "-xc", "-E", "-P", path])


def test_a_python_built_for_an_old_glibc_still_has_files_in_memory():
    assert call_in_child(build_without_memfd_create) == b"int x;\n"


def test_the_service_starts_without_slow_imports():
    script = f"import sys; sys.path.append({str(ROOT / 'src')!r}); "
    script += "import weftcl.service.main, weftcl.service.server;"
    outcome = run_process([sys.executable, "-IS", "-c", script + "print(*sys.modules)"]).check()
    unwanted = {"ctypes", "hashlib", "json", "pathlib", "socket", "weftcl.compiler.operations"}
    assert not unwanted & set(outcome.stdout.split())
