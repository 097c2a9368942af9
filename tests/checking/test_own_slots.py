"""Local memory needs no shadow where each work-item keeps to a slot of its own."""

import pytest

from weftcl.compiler import operations
from weftcl.compiler.checker import instrument
from weftcl.compiler.frontend.executable import Executable
from weftcl.compiler.llvm import bitcode
from weftcl.compiler.llvm.processor import resolve
from weftcl.protocol.checks import read_sites
from weftcl.protocol.features import features_of
from weftcl.protocol.kernel import Variant
from weftcl.protocol.processor import host_target
from weftcl.protocol.program import Source
from weftcl.service.options import for_compiler

TARGET = resolve(host_target())
SOURCE = """
kernel void k(global int *out) {
    local int tile[8][4];
    int x = get_local_id(0), y = get_local_id(1);
    %s
    barrier(CLK_LOCAL_MEM_FENCE);
    out[x] = tile[x][y];
}"""


def shadow_tests(statement, local_size):
    source = Source((SOURCE % statement).encode())
    program, *_ = operations.translate(source, for_compiler([]), features_of(TARGET), "executable")
    module = Executable(bitcode.read([program.bitcode])).module_for("k", False)
    variant = Variant(local_size=local_size, check="default")
    *_, sites = instrument(module, program.kernels[0], TARGET, variant)
    return {site.kind for site in read_sites(sites).sites if site.action == "read" or site.line < 7}


@pytest.mark.parametrize(
    ("statement", "local_size", "expected"),
    [
        ("tile[y][x] = x;", (4, 8, 1), set()),
        ("tile[x][y] = x; tile[x][y]++;", (8, 4, 1), {"unwritten"}),
        ("tile[y][x] = x;", (4, 4, 1), {"unwritten"}),
        ("if (x) tile[y][x] = x;", (4, 8, 1), {"unwritten"}),
        ("tile[y][x] = x;", None, {"race", "unwritten"}),
        ("tile[y][x] = x;", (4, 4, 2), {"race", "unwritten"}),
        ("tile[y][x] = x;", (8, 4, 1), {"race", "unwritten"}),
        ("tile[y][x & 1] = x;", (4, 8, 1), {"race", "unwritten"}),
        ("tile[y][x] = x; tile[y][3 - x]++;", (4, 8, 1), {"race", "unwritten"}),
    ],
)
def test_only_what_is_certain_goes_untested(statement, local_size, expected):
    assert shadow_tests(statement, local_size) & {"race", "unwritten"} == expected
