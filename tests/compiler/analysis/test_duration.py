"""A kernel that is sure to be brief gets the code that is quickest to compile."""

import pytest

from tests.compiler.support import generate
from weftcl.compiler.pipeline import PassRunner


@pytest.mark.parametrize(
    ("loop", "is_brief"),
    [
        ("int j = 0; j < 64; j++", True),
        ("int j = 63; j > 0; j -= 3", True),
        ("int j = i; j < 900; j += 64", True),
        ("int j = 0; j <= (v & 7); j++", True),
        ("int j = n; j > 0; j >>= 1", True),
        ("int j = 0; j < min(n, 20); j++", True),
        ("int j = 0; j < popcount(n) * 3; j++", True),
        ("int j = 0; j < 1000000; j++", False),
        ("int j = 0; j < n; j++", False),
        ("int j = n; j > 0; j--", False),
        ("int j = 0; v > 1; j++", False),
    ],
)
def test_only_loops_with_small_bounds_are_brief(loop, is_brief):
    source = f"""kernel void k(global int *x, int n) {{
        int i = get_global_id(0), v = x[i];
        for ({loop}) v = v * v + j;
        x[i] = v;
    }}"""
    assert (generate(source, passes=PassRunner(), effort="least").width == 1) == is_brief
