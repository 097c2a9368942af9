from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import call_in_child
from tests.support.building import build, children_of, result_of, storing
from weftcl.driver import building
from weftcl.protocol.encoding import digest
from weftcl.protocol.processor import host_target

FORMAT_1 = Path(__file__).with_name("format_1.bin")
"""Written by WeftCL 0.1.0 for a kernel that stores 42. Every later release must read it."""


def read(data):
    return building.read_binary(data, host_target())


def store():
    return build(storing(11)).to_bytes()


@pytest.fixture(scope="module")
def stored():
    return call_in_child(store)


def run_stored(data):
    return result_of(build(read(data), "-DUNUSED")), children_of()


def test_a_stored_binary_runs_with_no_compiler(stored):
    assert call_in_child(run_stored, stored) == (11, [])
    assert read(store()).to_bytes() == store()


def test_a_binary_of_the_first_release_still_runs():
    binary = read(FORMAT_1.read_bytes())
    assert [argument.name for argument in binary.kernels[0].arguments] == ["out"]
    assert result_of(build(binary)) == 42


def test_a_stored_object_can_be_built():
    compiled = building.compile(storing(12).encode(), "", host_target())
    binary = read(compiled.to_bytes())
    assert binary.kind == "object"
    assert result_of(build(binary)) == 12


def test_every_cut_and_every_altered_byte_is_refused(stored):
    for position in range(len(stored)):
        altered = stored[:position] + bytes([stored[position] ^ 0x10]) + stored[position + 1 :]
        for data in (stored[:position], altered, stored + stored[position:]):
            with pytest.raises(building.InvalidBinary):
                read(data)


def test_a_later_format_is_named(stored):
    with pytest.raises(building.InvalidBinary, match="has format 2"):
        read(stored[:8] + b"\2" + stored[9:])


def test_bad_bitcode_under_a_right_checksum_is_refused():
    content = FORMAT_1.read_bytes()[:-32]
    content = content[:100] + b"\xff" * 400 + content[500:]
    with pytest.raises(building.InvalidBinary):
        read(content + digest(content))


@given(st.sampled_from([b"", b"\x89WEFTCL\n", b"\x89WEFTCL\n\1\0\0\0"]), st.binary(max_size=200))
def test_other_bytes_are_refused(start, rest):
    with pytest.raises(building.InvalidBinary):
        read(start + rest)
