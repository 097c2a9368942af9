import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.driver.internals import format_call, render_records
from tests.support import run_kernel
from weftcl.protocol.features import PRINTF_BUFFER_BYTES

CALLS = {
    '"%d %5u|%-4x|%#o %c 100%%", -1, 2u, 255, 8, 65': "-1     2|ff  |010 A 100%",
    '"%hhd %hu %ld %lx", (char)-3, (ushort)-1, -(1L << 40), -1L': (
        "-3 65535 -1099511627776 ffffffffffffffff"
    ),
    '"%.2f %e %G %a %f", 1.005f, 1e10, 1e-10f, 0.5f, -INFINITY': (
        "1.00 1.000000e+10 1E-10 0x1p-1 -inf"
    ),
    '"%v4hhu %#v2hlx %.1v3hlf", (uchar4)(1, 2, 3, 250), (int2)(-1, 16), (float3)(1, 2, 3)': (
        "1,2,3,250 0xffffffff,0x10 1.0,2.0,3.0"
    ),
    r'"[%s] [%5.2s] [%s] \"é\\", "eight by", "abc", ""': '[eight by] [   ab] [] "é\\',
    '"%s", get_global_id(0) ? "other" : "first"': "first",
    'get_global_id(0) ? "%d?%s" : "%d!%s", 7, "x"': "7!x",
    '"%p", (global void *)16': "0x0000000000000010",
}


def test_conversions(queue, capfd):
    calls = "".join(f'printf({arguments}); printf("\\n");' for arguments in CALLS)
    run_kernel(queue, f"kernel void k() {{ {calls} }}", 1, None, options="-w")
    assert capfd.readouterr().out.splitlines() == list(CALLS.values())


def test_only_the_items_that_call_print(queue, capfd):
    source = r"""kernel void k() {
        int i = get_global_id(0);
        for (int n = 0; n < i % 3; n++) printf("%d %s\n", i, n ? "once again" : "once");
    }"""
    run_kernel(queue, source, 100, None)
    expected = [f"{i} {word}" for i in range(100) for word in ("once", "once again")[: i % 3]]
    assert sorted(capfd.readouterr().out.splitlines()) == sorted(expected)


def test_a_full_buffer_loses_whole_calls_and_says_so(queue, capfd):
    line = "x" * 3999
    source = rf"""kernel void k(global int *status) {{
        status[get_global_id(0)] = printf("%s\n", "{line}");
    }}"""
    status = np.ones(PRINTF_BUFFER_BYTES // len(line) + 100, np.int32)
    run_kernel(queue, source, len(status), None, status)
    out, err = capfd.readouterr()
    assert set(status) == {0, -1}
    assert out.splitlines() == [line] * (status == 0).sum()
    assert "filled the printf buffer" in err


@pytest.mark.parametrize("format", [b"%d", b"%n", b"%", b"%v5d", b"%999999999d", b"%1$s"])
def test_what_cannot_be_converted_is_printed_as_it_stands(format):
    assert format_call(format, [b"text"]) == format


@given(st.integers(-(2**31), 2**31 - 1), st.floats(allow_nan=False), st.sampled_from("efg"))
def test_numbers_agree_with_python(whole, real, letter):
    format = f"%+12d %.3{letter}".encode()
    arguments = [(whole % 2**64,), struct.unpack("Q", struct.pack("d", real))]
    assert format_call(format, arguments) == format % (whole, real)


@settings(max_examples=500)
@given(
    st.text("%%%-+ #0.19*$vhlzLdiuxfacspn", max_size=30),
    st.lists(st.just(b"text") | st.lists(st.integers(0, 2**64 - 1), max_size=3).map(tuple)),
)
def test_no_format_upsets_the_c_library(format, arguments):
    text = format_call(b"<" + format.encode() + b">", arguments)
    assert text.startswith(b"<") and text.endswith(b">")


@given(st.lists(st.sampled_from(["1", "16", "string", "format"]), max_size=4), st.binary())
def test_records_that_a_kernel_has_spoilt_are_read_within_their_bounds(forms, rest):
    assert render_records(b"", [form for form in forms if form != "format"], bytes(8) + rest) == b""
    assert len(render_records(b"%d %s", forms, bytes(8) + rest)) < 2**20
