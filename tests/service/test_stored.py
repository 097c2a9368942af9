from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import support
from tests.service.support import NO_SERVICE, wait_for_services
from tests.support import call_in_child
from tests.support.building import build, compile, read_binary, result_of, storing
from weftcl.protocol.encoding import digest
from weftcl.service.errors import InvalidBinary

FORMAT_1 = Path(__file__).with_name("format_1.bin")
"""Written by WeftCL 0.1.0 for a kernel that stores 42. Every later release must read it."""


@pytest.fixture(scope="module")
def stored():
    return build(storing(11)).stored


def run(program, queue, options):
    out = np.zeros(1, np.int32)
    support.launch(queue, program.build(options).k, 1, None, out)
    return out[0]


def run_and_store():
    queue = support.open_queue()
    program = cl.Program(queue.context, storing(11))
    return run(program, queue, "-DUNUSED"), program.binaries[0]


def run_stored(data, options=""):
    queue = support.open_queue()
    return run(cl.Program(queue.context, [queue.device], [data]), queue, options)


def test_a_stored_binary_runs_with_no_service(folder):
    result, data = call_in_child(run_and_store)
    wait_for_services(folder)
    assert call_in_child(run_stored, data, "-DUNUSED", env=NO_SERVICE) == result == 11


def test_the_driver_refuses_wrong_options_and_an_altered_binary():
    data = run_and_store()[1]
    with pytest.raises(cl.Error, match="INVALID_BUILD_OPTIONS"):
        run_stored(data, "-fplugin=x")
    with pytest.raises(cl.Error, match="INVALID_BINARY"):
        run_stored(data[:100] + bytes([data[100] ^ 1]) + data[101:])


def test_a_binary_of_the_first_release_still_runs():
    data = FORMAT_1.read_bytes()
    assert [argument.name for argument in read_binary(data).kernels[0].arguments] == ["out"]
    assert run_stored(data) == 42


def test_a_stored_object_can_be_built():
    binary = read_binary(compile(storing(12)).stored)
    assert binary.program.kind == "object"
    assert result_of(build(binary)) == 12


def test_every_cut_and_every_altered_byte_is_refused(stored):
    for position in range(len(stored)):
        altered = stored[:position] + bytes([stored[position] ^ 0x10]) + stored[position + 1 :]
        for data in (stored[:position], altered, stored + stored[position:]):
            with pytest.raises(InvalidBinary):
                read_binary(data)


def test_a_later_format_is_named(stored):
    with pytest.raises(InvalidBinary, match="has format 2"):
        read_binary(stored[:8] + b"\2" + stored[9:])


def test_bad_bitcode_under_a_right_checksum_is_refused():
    content = FORMAT_1.read_bytes()[:-32]
    content = content[:100] + b"\xff" * 400 + content[500:]
    with pytest.raises(InvalidBinary):
        read_binary(content + digest(content))


@given(st.sampled_from([b"", b"\x89WEFTCL\n", b"\x89WEFTCL\n\1\0\0\0"]), st.binary(max_size=200))
def test_other_bytes_are_refused(start, rest):
    with pytest.raises(InvalidBinary):
        read_binary(start + rest)
