"""Lanes of a warp that part ways. A real card need not bring them together again."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests import support

pytestmark = pytest.mark.gpu

RAGGED_LOOP = "for (int n = id % 7; n > 0; n >>= 1) atomic_inc(count);"
LANES = np.arange(48)
"""The second sub-group is short."""


@pytest.mark.parametrize(
    ("guard", "members"),
    [
        ("", LANES >= 0),
        ("if (id % 3)", LANES % 3 > 0),
        (
            "if (id % 3 == 0 || (atomic_inc(count) >= 0 && id & 1))",
            (LANES % 3 == 0) | (LANES & 1 > 0),
        ),
        (f"for (int i = 0; i < 2; i++) if (id % 3) {{ {RAGGED_LOOP} }} if (id & 4)", LANES & 4 > 0),
        (
            "for (int i = 0; i < id % 5; i++) if (atomic_inc(count) < 0 || i == 3) return;",
            LANES % 5 < 4,
        ),
    ],
)
def test_lanes_meet_again_after_a_loop_that_they_leave_one_by_one(gpu_queue, guard, members):
    source = f"""kernel void k(global uint *votes, global int *firsts, global int *count) {{
        int id = get_global_id(0);
        {RAGGED_LOOP}
        {guard} {{
            {RAGGED_LOOP}
            votes[id] = sub_group_ballot(1).x;
            firsts[id] = sub_group_broadcast_first(id);
        }}
    }}"""
    votes, firsts, count = np.zeros(48, np.uint32), np.zeros(48, np.int32), np.zeros(1, np.int32)
    support.run_kernel(gpu_queue, source, 48, 48, votes, firsts, count, options="-cl-std=CL3.0")
    for warp in (LANES[:32][members[:32]], LANES[32:][members[32:]]):
        assert_array_equal(votes[warp], sum(1 << warp % 32))
        assert_array_equal(firsts[warp], warp[0])


def test_a_warp_enters_a_loop_at_two_places(gpu_queue):
    source = """kernel void k(global uint *paths, global const int *in, long split, long n) {
        uint table[2] = {1, 1}, path = 0, v = 0;
        long me = get_global_id(0), group = get_group_id(0);
        int laps = 0;
        if (me < split) goto test;
    body:
        path += 721;
        if (group > 1) v = table[0];
        else table[1] = (v ? in[1] : 2) | in[get_local_id(0)];
        table[n % 2] = table[1] + in[v & 15];
        if (n == 1) paths[0] = in[group];
    test:
        if (laps < 3 && group % 3 == 0) {
            v = in[group * 5];
            laps++;
            goto body;
        }
        paths[me] = path;
    }"""
    paths, ids = np.zeros(320, np.uint32), np.arange(320)
    numbers = np.arange(64, dtype=np.int32)
    support.run_kernel(gpu_queue, source, 320, 64, paths, numbers, np.int64(230), np.int64(134))
    assert_array_equal(paths, 721 * (3 * (ids // 64 % 3 == 0) + (ids >= 230)))
