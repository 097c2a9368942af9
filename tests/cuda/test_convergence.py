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
    """NVIDIA's assembler kept one `laps` for the whole warp, and small changes here hide that."""
    source = """kernel void k(global const char2 *a, global const char2 *b, global char2 *out,
                              global const int *in, global uint *paths, long split, long one,
                              long last, long seven, long end, long two, long never, long five) {
        uint table[2], path = 0, v = 0;
        long me = get_global_id(0), id = get_local_id(0), group = get_group_id(0);
        ushort u = ((long)(ushort)((ushort)group + 65533) - 1 >= 0 ? a[1] : (char2)2).y;
        int laps = 0;
        for (int i = 0; i < 2; i++) table[i] = 1;
        if (split > group * 3 + me) goto test;
    body:
        path += 721;
        if (group > 1) v = table[0];
        else table[min(9 ^ one, last)] =
            (uint)((long)v >= 1 ? b[1] : (char2)2).x | (uint)b[id * seven].x;
        table[end % two] =
            table[1] + ((uint)a[(long)v & 15].y + (uint)a[id].x * (uint)b[group * 3].y);
        if (never == 1) *out = (char)in[group];
    test:
        if (laps < 3 && group % 3 == 0) {
            v = u | in[group * five];
            laps++;
            goto body;
        }
        paths[me] = path;
    }"""
    paths, ids = np.zeros(329, np.uint32), np.arange(320)
    buffers = [np.zeros(512, np.int32) for _ in range(4)]
    numbers = np.int64([272, 1, 1, 7, 328, 2, 134, 5])
    support.run_kernel(gpu_queue, source, 320, 64, *buffers, paths, *numbers, offset=(9,))
    groups = ids // 64
    assert_array_equal(paths[9:], 721 * (3 * (groups % 3 == 0) + (3 * groups + ids + 9 >= 272)))
