"""Brief launches take fewer threads, but never at the cost of those that need more."""

import numpy as np
from numpy.testing import assert_array_equal

from tests import support

THREADS = {"WEFTCL_THREADS": "4", "WEFTCL_SPECIALIZE": "never"}
BRIEF_LAUNCHES = 200

MEETING = """kernel void meet(volatile global int *arrived, int goal) {
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(arrived);
    while (*arrived < goal) {}
}"""
LATE_MEETING = """kernel void meet(volatile global int *state, global int *visits, int steps) {
    int group = get_group_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    visits[group]++;
    for (int step = 0; step < steps; step++) atomic_inc(state + 1);
    if (steps && group == 20) while (!state[0]) {}
    if (group == get_num_groups(0) - 1) state[0] = 1;
}"""


def meet_after_brief_launches():
    queue = support.open_queue()
    (kernel,) = support.build(queue.context, MEETING).all_kernels()
    for goal in [0] * BRIEF_LAUNCHES + [4]:
        arrived = np.zeros(1, np.int32)
        support.launch(queue, kernel, 4, 1, arrived, np.int32(goal))
    return int(arrived[0])


def test_as_many_groups_as_threads_still_run_at_once():
    assert support.call_in_child(meet_after_brief_launches, env=THREADS) == 4


def run_long_after_brief_launches():
    """In the last launch, one group ends only if a second thread runs the last group."""
    queue = support.open_queue()
    (kernel,) = support.build(queue.context, LATE_MEETING).all_kernels()
    for steps in [0] * BRIEF_LAUNCHES + [100_000]:
        state, visits = np.zeros(2, np.int32), np.zeros(64, np.int32)
        support.launch(queue, kernel, 64, 1, state, visits, np.int32(steps))
        assert_array_equal(visits, 1)
    return int(state[1])


def test_the_other_threads_join_a_launch_that_is_not_brief_after_all():
    assert support.call_in_child(run_long_after_brief_launches, env=THREADS) == 64 * 100_000


def test_a_light_launch_is_done_whole_when_it_turns_heavy(queue):
    """While few work-items are in range it runs inside the call, as one work-group."""
    source = """kernel void k(global float *a, int n) {
        int i = get_global_id(0);
        if (i < n) a[i] += rint(pow(a[i] + 2, 0.01f));
    }"""
    (kernel,) = support.build(queue.context, source).all_kernels()
    values, want = np.zeros(40_000, np.float32), np.zeros(40_000)
    for n in ([3] * 30 + [39_999] * 3) * 3:
        support.launch(queue, kernel, values.size, None, values, np.int32(n))
        want[:n] += 1
    assert_array_equal(values, want)
