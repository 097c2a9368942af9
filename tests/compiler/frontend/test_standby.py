"""A clang that was started ahead of its build gives what any other would."""

import os
import signal

import pytest

from weftcl.compiler import operations
from weftcl.compiler.errors import BuildError
from weftcl.compiler.frontend import standby
from weftcl.protocol.features import CPU
from weftcl.protocol.program import Source
from weftcl.service import options

KERNEL = b"constant char s[] = TEXT; kernel void k(global char *x) { *x = s[*x]; }"


@pytest.fixture(autouse=True)
def leave_no_clang():
    yield
    if left := standby.take():
        left.job.kill()
        left.forget()


def translate(source, *words, headers=()):
    parsed = options.for_compiler(words)
    return operations.translate(Source(source, headers), parsed, CPU, "executable")


def translate_by_standby(*args):
    operations.expect_source()
    result = translate(*args)
    assert not standby.take()
    return result


@pytest.mark.parametrize("text", ["a  b", r"\" -w \"", r"\\", "'", "@file #x", "\t", "é"])
def test_options_stay_as_they_were_written(text):
    option = f'-DTEXT="{text}"'
    assert translate_by_standby(KERNEL, option) == translate(KERNEL, option)


def test_includes_are_found_in_the_folder_of_the_build(tmp_path, monkeypatch):
    operations.expect_source()
    folder = tmp_path / 'a "b" \\ c'
    (folder / "inc").mkdir(parents=True)
    (folder / "inc" / "text.h").write_text("#warning seen\n#define TEXT __FILE__")
    monkeypatch.chdir(folder)
    source = b'#include "text.h"\n' + KERNEL
    program, log, files = translate_by_standby(source, "-Iinc")
    assert (program, log) == translate(source, "-Iinc")[:2]
    assert "./inc/text.h:1" in log and (files is None or "./inc/text.h" in dict(files))


def test_an_error_reaches_the_log():
    with pytest.raises(BuildError, match="undeclared identifier 'TEXT'"):
        translate_by_standby(KERNEL)


def test_embedded_headers_leave_it_waiting():
    operations.expect_source()
    translate(b'#include "text.h"\n' + KERNEL, headers=(("text.h", b'#define TEXT "a"'),))
    assert translate_by_standby(KERNEL, '-DTEXT="a"')[0].kernels


def test_one_that_was_killed_is_replaced():
    operations.expect_source()
    process = standby._waiting[0].job._pid
    os.kill(process, signal.SIGKILL)
    os.waitid(os.P_PID, process, os.WEXITED | os.WNOWAIT)
    assert translate(KERNEL, '-DTEXT="a"')[0].kernels
