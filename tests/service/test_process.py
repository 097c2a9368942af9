"""A build that includes a FIFO stands still in clang until the test opens the other end."""

import os
import resource
import select
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from weftcl.driver.building import BuildFailure

from tests.support import call_in_child, run_process
from tests.support.building import build, children_of, result_of, storing
from weftcl.protocol.kernel import Variant

NO_CACHE = {"WEFTCL_CACHE_MIB": "0"}


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(tmp_path / "fifo")
    return tmp_path / "fifo"


def log_of(source):
    try:
        return build(source).log
    except BuildFailure as failure:
        return str(failure)


def wait_for_reader_to_go(writer):
    watch = select.poll()
    watch.register(writer, select.POLLERR)
    assert watch.poll(60_000), "clang is still running"


def signal_during_build(fifo, whom, number):
    with ThreadPoolExecutor() as pool:
        log = pool.submit(log_of, f'#include "{fifo}"')
        with open(fifo, "w"):
            (compiler,) = children_of()
            (clang,) = children_of(compiler)
            assert os.getpgid(compiler) == os.getpgid(clang) == os.getpgid(0)
            for name in whom:
                os.kill({"compiler": compiler, "clang": clang}[name], number)
        return log.result(), result_of(build(storing(4)))


@pytest.mark.parametrize(
    ("whom", "number", "log"),
    [
        (["compiler"], signal.SIGKILL, "error: the compiler process ended unexpectedly (signal 9)"),
        (["clang"], signal.SIGKILL, "internal compiler error: clang was ended by signal 9\n"),
        (["compiler", "clang"], signal.SIGINT, ""),
    ],
)
def test_a_signal_fails_at_most_one_build(fifo, whom, number, log):
    assert call_in_child(signal_during_build, fifo, whom, number, env=NO_CACHE) == (log, 4)


def kill_while_idle():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    assert "error" in log_of("not OpenCL")
    (compiler,) = children_of()
    os.kill(compiler, signal.SIGKILL)
    return result_of(build(storing(4)))


def test_an_idle_compiler_is_replaced_unnoticed_even_if_children_are_ignored():
    assert call_in_child(kill_while_idle, env=NO_CACHE) == 4


def pass_the_time_limit(fifo):
    log_of("")
    os.environ["WEFTCL_BUILD_SECONDS"] = "1"
    log = log_of(f'#include "{fifo}"')
    del os.environ["WEFTCL_BUILD_SECONDS"]
    return log, children_of(), result_of(build(storing(4)))


def test_the_time_limit_ends_a_build(fifo):
    log, children, result = call_in_child(pass_the_time_limit, fifo, env=NO_CACHE)
    assert "limit of 1 s" in log
    assert (children, result) == ([], 4)


def die_during_build(fifo):
    if (program := os.fork()) == 0:
        build(f'#include "{fifo}"')
    with open(fifo, "w") as writer:
        os.kill(program, signal.SIGKILL)
        wait_for_reader_to_go(writer)


def test_the_tools_end_with_the_program(fifo):
    call_in_child(die_during_build, fifo, env=NO_CACHE)


def build_on_both_sides_of_a_fork():
    reader, writer = os.pipe()
    os.set_inheritable(writer, True)
    build(storing(1))
    os.close(writer)
    assert os.read(reader, 1) == b"", "the compiler holds none of our files open"
    if (child := os.fork()) == 0:
        os._exit(result_of(build(storing(2))))
    return result_of(build(storing(3))), os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def test_a_forked_child_has_a_compiler_of_its_own():
    assert call_in_child(build_on_both_sides_of_a_fork, env=NO_CACHE) == (3, 2)


def build_under_a_memory_cap():
    resource.setrlimit(resource.RLIMIT_AS, (150 * 2**20, resource.RLIM_INFINITY))
    return log_of(storing(1))


def test_a_cap_on_memory_fails_the_build_with_a_log():
    assert "error: " in call_in_child(build_under_a_memory_cap, env=NO_CACHE)


@pytest.mark.parametrize(
    ("variable", "value", "words"),
    [
        ("WEFTCL_ZIG", "/nowhere/zig", "cannot run /nowhere/zig"),
        ("WEFTCL_PYTHON", "/bin/false", "ended unexpectedly (exit status 1)"),
        ("WEFTCL_CPU", "abacus", "cannot compile for the processor 'abacus'"),
    ],
)
def test_a_broken_installation_is_named(variable, value, words):
    assert words in call_in_child(log_of, storing(1), env={**NO_CACHE, variable: value})


def build_without_memfd_create():
    del os.memfd_create, os.MFD_CLOEXEC
    from weftcl.compiler.llvm import toolchain

    with toolchain.memory_file(b"int x;") as path:
        preprocessed = toolchain.pipe(["-cc1", "-xc", "-E", "-P", path])
    return preprocessed, result_of(build(storing(6)))


def test_a_python_built_for_an_old_glibc_still_has_files_in_memory():
    assert call_in_child(build_without_memfd_create, env=NO_CACHE) == (b"int x;\n", 6)


def test_a_variant_arrives_from_the_background():
    binary, variant = build(storing(9)), Variant(local_size=(1, 1, 1))
    for _ in range(6000):
        if loaded := binary.load_soon("k", variant):
            break
        time.sleep(0.02)
    assert loaded is binary.load("k", variant)


def test_building_imports_nothing_that_is_slow_or_touches_signals():
    source = Path(sys.modules["weftcl"].__file__).parents[1]
    script = f"import sys; sys.path.append({str(source)!r}); import weftcl.driver.building;"
    outcome = run_process([sys.executable, "-IS", "-c", script + "print(*sys.modules)"]).check()
    unwanted = {"ctypes", "hashlib", "json", "pathlib", "signal", "socket", "subprocess"}
    assert not unwanted & set(outcome.stdout.split())
