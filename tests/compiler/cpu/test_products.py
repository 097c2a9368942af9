"""The upper halves of 32-bit products are made in place, without wider vectors."""

import pytest

from tests.compiler.support import count, generate, item_function
from weftcl.compiler.cpu.tune.narrow_products import UPPER_HALF, narrow_products
from weftcl.compiler.pipeline import PassRunner

PHILOX = """kernel void k(global uint4 *state) {
    uint4 s = state[get_global_id(0)];
    for (int i = 0; i < 4; i++) {
        ulong p = 0xD2511F53ul * s.x, q = 0xCD9E8D57ul * s.z;
        s = (uint4)(q >> 32 ^ s.y ^ i, q, p >> 32 ^ s.w, p);
    }
    state[get_global_id(0)] = s;
}"""


def test_rounds_of_philox_neither_widen_nor_narrow_their_vectors():
    stages = {}
    generate(PHILOX, passes=PassRunner(stages.__setitem__), width=16, disjoint=True)
    assert stages["assembly"].count("vpmuludq") >= 16
    assert "vpmovqd" not in stages["assembly"]


@pytest.mark.parametrize(("factor", "halves"), [(2**32 - 1, 1), (2**32, 0), (-1, 0)])
def test_only_factors_of_32_bits_are_narrowed(factor, halves):
    function, _ = item_function(f"""
  %wide = zext i32 %id to i64
  %product = mul i64 %wide, {factor}
  %high = lshr i64 %product, 32
  %half = trunc i64 %high to i32
  store i32 %half, ptr %out, align 4""")
    narrow_products(function)
    assert count(function, UPPER_HALF) == halves
