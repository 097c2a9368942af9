"""Build options, the build log and the kernel cache."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyopencl as cl
from numpy.testing import assert_array_equal

from tests.cases.kit import build, launch, queue, smoke
from tests.support import call_in_child


def test_quoted_include_paths_and_defines() -> None:
    """-I fails on a quoted path with spaces, or on a path that looks like an option."""
    spaced, dashed = Path("my kernel files").resolve(), Path("lib-g-w")
    for folder, name, value in [(spaced, "A", 100), (dashed, "B", 20)]:
        folder.mkdir()
        (folder / f"{name}.h").write_text(f"#define {name} {value}\n")
    source = """
    #include "A.h"
    #include "B.h"
    constant int steps[] = STEPS;
    kernel void k(global int *out) { *out = A + B + steps[1] * FLAG; }"""
    options = f'-I "{spaced}"  -I{dashed} -D STEPS={{7,3}} -DFLAG -cl-mad-enable'
    out = np.zeros(1, np.int32)
    launch(build(source, options), (1,), None, out)
    assert_array_equal(out, [123])


def test_clean_build_has_empty_log() -> None:
    """Progress notes in the log of a clean build make pyopencl warn on every kernel."""
    source = "kernel void k(global float *x) { x[get_global_id(0)] *= 2.0f; }"
    program = cl.Program(queue().context, source).build()
    log = program.get_build_info(queue().device, cl.program_build_info.LOG)
    assert not log.strip(), log


def build_several() -> None:
    for factor in range(100, 103):
        smoke(factor)


def test_processes_share_a_cold_cache() -> None:
    """Processes that build the same kernels at once break each other's cache files."""
    env = {"XDG_CACHE_HOME": Path("cache").resolve(), "WEFTCL_CACHE_DIR": None}
    with ThreadPoolExecutor(4) as pool:
        for child in [pool.submit(call_in_child, build_several, env=env) for _ in range(4)]:
            child.result()
    call_in_child(build_several, env=env)


def test_home_cannot_be_written() -> None:
    """With nowhere to put a cache, as in many containers, no kernel runs."""
    Path("file").touch()
    home = Path("file/home").resolve()  # under a plain file: not even root can make it
    call_in_child(smoke, env={"HOME": home, "XDG_CACHE_HOME": None, "WEFTCL_CACHE_DIR": None})
