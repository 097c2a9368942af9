"""The platform as a guest in the process of someone else."""

import ctypes
import faulthandler
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path
from unittest import SkipTest

import numpy as np
import pyopencl as cl

from tests.cases.kit import build, download, queue, upload
from tests.driver.raw import LIBRARY
from tests.support import run_in_child

LIBPYTHON = Path(sysconfig.get_config_var("LIBDIR"), sysconfig.get_config_var("LDLIBRARY"))


def gcc(*flags: str) -> str:
    if not shutil.which("gcc") or not Path("/usr/include/CL/cl.h").exists():
        raise SkipTest("needs gcc and the OpenCL headers")
    source = Path(__file__).with_name("host.c")
    subprocess.run(
        ["gcc", "-w", source, "-o", "host", *flags, LIBRARY, "-ldl", "-lpthread", "-lm"], check=True
    )
    return "./host"


def host(*arguments: str, embed: bool = False) -> None:
    if (embed or str(LIBPYTHON) in arguments) and LIBPYTHON.suffix != ".so":
        raise SkipTest("needs a shared libpython")
    python = [
        "-DEMBED",
        "-I" + sysconfig.get_path("include"),
        str(LIBPYTHON),
        f"-Wl,-rpath,{LIBPYTHON.parent}",
    ]
    subprocess.run([gcc(*python * embed), *arguments], check=True, timeout=120)


def test_forked_child_is_not_given_half_a_result() -> None:
    """The right data or an error will do."""

    kernel = build("""kernel void k(global uint *out) {
        uint x = get_global_id(0);
        for (uint i = 0; i < 20000; i++) x = x * x + i;
        out[get_global_id(0)] = x | 1;
    }""")
    out = upload(np.zeros(1 << 16, np.uint32))
    kernel(queue(), (1 << 16,), None, out)
    if (child := os.fork()) == 0:
        signal.alarm(120)
        try:
            queue().finish()
            missing = (download(out) == 0).sum()
        except cl.Error:
            missing = 0
        print(f"finish and read succeeded, with {missing} elements never computed", flush=True)
        os._exit(int(missing > 0))
    queue().finish()
    assert os.waitpid(child, 0)[1] == 0


def test_queued_launches_of_a_silent_printf_take_little_memory() -> None:
    """With huge pages the buffers would be resident, and in any case they take address space."""

    def megabytes() -> np.ndarray:
        return np.array(Path("/proc/self/statm").read_text().split()[:2], int) // 256

    kernel = build(
        'kernel void k(global int *x) { if (x[get_global_id(0)] < 0) printf("bad\\n"); }'
    )
    data, gate = upload(np.zeros(64, np.int32)), cl.UserEvent(queue().context)
    kernel(queue(), (64,), None, data).wait()
    before = megabytes()
    for _ in range(200):
        kernel(queue(), (64,), None, data, wait_for=[gate])
    virtual, resident = megabytes() - before
    gate.set_status(cl.command_execution_status.COMPLETE)
    queue().finish()
    assert resident < 50 and virtual < 500, (
        f"200 launches hold {resident} MB resident, {virtual} MB virtual"
    )


def test_blocking_read_that_succeeds_has_read() -> None:
    """Ctrl-C, or any handler that raises, while a C library waits in the main thread."""
    library = ctypes.CDLL(gcc("-shared", "-fPIC"))
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        library.compute_and_save()
        time.sleep(1)
    except KeyboardInterrupt:
        pass
    assert any(Path("result.bin").read_bytes()), "every call gave CL_SUCCESS, and zeros were saved"


def test_extension_that_keeps_the_gil_may_use_a_thread() -> None:
    """PyDLL keeps the GIL, as pybind11, nanobind, Cython and SWIG do unless told otherwise."""
    library = ctypes.PyDLL(gcc("-shared", "-fPIC"))
    faulthandler.dump_traceback_later(120, exit=True)
    library.smoke_in_thread()


def test_extension_that_keeps_the_gil_gets_its_callback() -> None:
    library = ctypes.PyDLL(gcc("-shared", "-fPIC"))
    faulthandler.dump_traceback_later(120, exit=True)
    library.wait_for_callback()


def test_embedder_uses_opencl_in_a_second_thread() -> None:
    host("py_thread", embed=True)


def test_embedder_uses_opencl_in_a_subinterpreter() -> None:
    host("py_sub", embed=True)


def test_embedder_uses_opencl_before_its_python() -> None:
    host("py_unstarted", embed=True)


def test_embedder_restarts_its_python() -> None:
    host("py_again", embed=True)


def test_plugin_starts_python_after_opencl() -> None:
    host("later_python", str(LIBPYTHON))


def test_waiting_for_all_children_ends() -> None:
    host("wait_all")


def test_files_opened_after_closefrom_keep_their_data() -> None:
    host("closefrom")
    assert [Path(f"log{n}").read_text() for n in range(8)] == ["data"] * 8


def test_build_with_standard_error_closed_on_exec() -> None:
    """Node.js starts every program so. A closed standard error (`2>&-`) fails alike."""
    library = ctypes.CDLL(gcc("-shared", "-fPIC"))
    os.set_inheritable(2, False)
    library.smoke(None)


def test_source_with_bytes_after_its_terminator() -> None:
    """The length is that of a buffer whose tail was never cleared."""
    host("tail")


class Holder:
    """Asks about its buffer from a destructor that runs while Python shuts down, as Halide does."""

    def __init__(self) -> None:
        self.buffer, self.size = upload(np.zeros(16, np.int32)), ctypes.c_size_t()
        maps = Path("/proc/self/maps").read_text().splitlines()
        loader = next(line.split()[-1] for line in maps if "libOpenCL" in line)
        self.ask = ctypes.CDLL(loader).clGetMemObjectInfo
        handle = ctypes.c_void_p(self.buffer.int_ptr)
        self.question = handle, cl.mem_info.SIZE, ctypes.c_size_t(8), ctypes.byref(self.size), None

    def __del__(self, write=os.write) -> None:
        write(1, b"status %d\n" % self.ask(*self.question))


def hold_until_exit() -> None:
    sys.modules["__main__"].holder = Holder()


def test_query_while_python_shuts_down() -> None:
    assert run_in_child(hold_until_exit).check().stdout == "status 0\n"


def map_until_exit() -> None:
    buffer = upload(np.zeros(64, np.int32))
    mapping = cl.enqueue_map_buffer(queue(), buffer, cl.map_flags.WRITE, 0, (64,), np.int32)
    sys.modules["__main__"].mapping = mapping


def test_exit_with_a_buffer_still_mapped() -> None:
    run_in_child(map_until_exit).check()
