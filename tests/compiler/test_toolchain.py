"""The clang that stays between modules, and the linker for simple objects."""

import ctypes
import os
import signal
from pathlib import Path

import pytest

from tests.support import call_in_child
from tests.support.building import host_target
from weftcl.compiler.errors import BuildError
from weftcl.compiler.llvm import link, resident

TRIPLE = host_target().triple
COMPILE = ("-cc1", "-triple", TRIPLE, "-w", "-x", "ir", "-mrelocation-model", "pic", "-emit-obj")


def returning(value):
    return f"define i32 @f(i64 %n) {{ ret i32 {value} }}"


def call(text, folder, argument=0):
    path = folder / f"{len(list(folder.iterdir()))}.so"
    path.write_bytes(link.link(resident.compile(COMPILE, text.encode()), "f"))
    return ctypes.CDLL(str(path)).f(ctypes.c_int64(argument))


def children():
    return [int(n) for n in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()]


def test_each_of_many_modules_gets_its_own_code(tmp_path):
    assert [call(returning(n), tmp_path) for n in range(40)] == list(range(40))


def test_an_error_is_told_and_spoils_no_later_module(tmp_path):
    with pytest.raises(BuildError, match="undefined value '%missing'"):
        call(returning("%missing"), tmp_path)
    assert call(returning(3), tmp_path) == 3


def compile_around_a_kill_and_a_fork(folder):
    results = [call(returning(1), folder)]
    os.kill(children()[-1], signal.SIGKILL)
    results.append(call(returning(2), folder))
    if (child := os.fork()) == 0:
        os._exit(call(returning(3), folder))
    results.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    return [*results, call(returning(4), folder)]


def test_a_killed_clang_is_replaced_and_a_forked_child_has_its_own(tmp_path):
    assert call_in_child(compile_around_a_kill_and_a_fork, tmp_path) == [1, 2, 3, 4]


@pytest.mark.parametrize("kind", ["constant", "global"])
@pytest.mark.parametrize("alignment", [4, 128, 1024])
def test_variables_are_found_and_aligned(tmp_path, kind, alignment):
    text = f"""
        @table = internal {kind} [3 x i32] [i32 5, i32 6, i32 7], align {alignment}
        define internal i64 @address() noinline {{ ret i64 ptrtoint (ptr @table to i64) }}
        define i32 @f(i64 %n) {{
          %address = call i64 @address()
          %misalignment = urem i64 %address, {alignment}
          %index = add i64 %n, %misalignment
          %pointer = getelementptr i32, ptr @table, i64 %index
          %value = load volatile i32, ptr %pointer
          ret i32 %value
        }}"""
    assert call(text, tmp_path, 2) == 7


def test_functions_of_the_c_library_are_found(tmp_path):
    text = """
        declare i32 @abs(i32) nobuiltin
        define i32 @f(i64 %n) {
          %narrow = trunc i64 %n to i32
          %value = call i32 @abs(i32 %narrow)
          ret i32 %value
        }"""
    assert call(text, tmp_path, -9) == 9
