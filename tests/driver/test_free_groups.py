"""Code that counts on its vectors starting at multiples of their width gets such work-groups."""

import numpy as np
import pytest

from tests import support

SOURCE = """kernel void k(global int *rows, global int *out, int steps) {
    int i = get_global_id(0), sum = rows[i / 8 * 11 + i % 8] + i / 32;
    for (int step = 0; step < STEPS; step++) sum = 3 * sum ^ step;
    out[i] = sum;
}"""
LAUNCHES = [(17, None), (1030, None), (1100, 5), (2057, None), (5000, 3), (70_001, None)]


def wrong_launches(steps):
    queue, wrong = support.open_queue(), []
    (kernel,) = support.build(queue.context, SOURCE, f"-DSTEPS={steps}").all_kernels()
    for items, offset in LAUNCHES:
        i = np.arange(items, dtype=np.int32) + (offset or 0)
        rows, out = np.arange(2 * items, dtype=np.int32), np.zeros(i[-1] + 1, np.int32)
        want = i // 8 * 11 + i % 8 + i // 32
        for step in range(900 * (steps != "0")):
            want = 3 * want ^ step
        support.launch(queue, kernel, items, None, rows, out, np.int32(900), offset=offset)
        wrong += [] if np.array_equal(out[i], want) else [items]
    return wrong


@pytest.mark.parametrize("steps", ["0", "steps"])
def test_a_flat_index_is_decoded_right_on_many_threads(steps):
    env = {"WEFTCL_THREADS": "100", "WEFTCL_SPECIALIZE": "always", "WEFTCL_WIDTH": "16"}
    assert support.call_in_child(wrong_launches, steps, env=env) == []
