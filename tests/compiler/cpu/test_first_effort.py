"""A launch that will be brief gets code that is quick to compile."""

import pytest

from tests.compiler.support import generate
from weftcl.compiler.pipeline import PassRunner
from weftcl.protocol.kernel import Demand, Variant


def first_code(loop, items, n=None, kernels=1):
    source = f"""kernel void k(global int *x, int n) {{
        int i = get_global_id(0), v = x[i];
        for ({loop}) v = v * v + j;
        x[i] = v;
    }}"""
    integers = () if n is None else ((1, n % 2**32),)
    launch = Variant(local_size=(64, 1, 1), global_size=(items, 1, 1), integers=integers)
    return generate(source, passes=PassRunner(), demand=Demand(launch, kernels), effort="least")


@pytest.mark.parametrize(
    ("loop", "n", "effort"),
    [
        ("int j = 0; j < 64; j++", None, "least"),
        ("int j = 63; j > 0; j -= 3", None, "least"),
        ("int j = i; j < 900; j += 64", None, "least"),
        ("int j = 0; j <= (v & 7); j++", None, "least"),
        ("int j = n; j > 0; j >>= 1", None, "least"),
        ("int j = 0; j < min(n, 20); j++", None, "least"),
        ("int j = 0; j < popcount(n) * 3; j++", None, "least"),
        ("int j = 0; j < 1000000; j++", None, "normal"),
        ("int j = 0; j < n; j++", 50, "least"),
        ("int j = 0; j < n; j++", 10**9, "normal"),
        ("int j = n; j < 0; j++", -(10**6), "normal"),
        ("int j = i; j < n; j += get_global_size(0)", 5000, "least"),
        ("int j = i; j < n; j += get_global_size(0)", 10**9, "normal"),
        ("int j = i; j < n; j += get_global_size(0)", 0, "least"),
        ("int j = 0; j + 4096 <= n; j += 4096", 4, "least"),
        ("int j = 0; j < n && v > 1; j++", 50, "least"),
        ("int j = 0; j < n && j < 10 * i + 100000; j++", 50, "least"),
        ("int j = 0; j < 100000 / n; j++", 5000, "least"),
        ("int j = 0; n < 0 && v > 1; j++", 50, "least"),
    ],
)
def test_the_effort_follows_the_length_of_the_loops(loop, n, effort):
    code = first_code(loop, 64, n)
    assert code.earned_effort == effort
    assert effort == "normal" or code.width == 1


@pytest.mark.parametrize(
    ("loop", "n"),
    [
        ("uint j = n - 1; j < n; j--", 10**6),
        ("int j = 0; j < n; j++", None),
        ("int j = 0; v > 1; j++", None),
    ],
)
def test_a_loop_of_unknown_length_is_optimized(loop, n):
    assert first_code(loop, 1024, n, kernels=20).earned_effort == "low"


@pytest.mark.parametrize("kernels", [1, 20])
def test_a_kernel_is_left_unoptimized_only_for_the_slightest_work(kernels):
    efforts = [first_code("int j = 0; j < n; j++", 256, n, kernels).earned_effort for n in (2, 200)]
    assert efforts == ["least", "low"]


def test_a_few_groups_whose_data_may_keep_them_long_get_normal_code():
    assert first_code("int j = 0; v > 1; j++", 128).earned_effort == "normal"


@pytest.mark.parametrize(
    ("items", "kernels", "effort"),
    [(2**14, 1, "low"), (2**19, 1, "normal"), (2**19, 20, "low"), (2**24, 1000, "normal")],
)
def test_a_program_with_many_kernels_starts_more_of_them_without_vectors(items, kernels, effort):
    assert first_code("int j = 0; j < 1; j++", items, kernels=kernels).earned_effort == effort


def test_a_kernel_with_loops_and_a_few_groups_is_prepared_once():
    source = """kernel void k(global int *x) {
        int seen[40] = {0};
        for (int j = 0; j < 100000; j++) seen[x[j] % 40]++;
        x[get_global_id(0)] = seen[3];
    }"""
    stages = []
    passes = PassRunner(lambda stage, _: stages.append(stage))
    generate(source, passes=passes, demand=Demand(Variant(global_size=(512, 1, 1))), effort="least")
    assert stages.count("prepare") == 1


def test_a_few_work_items_with_much_work_get_the_code_that_many_would():
    steps = "".join(f"s = turn(s, {n});" for n in range(12))
    source = f"""typedef struct {{ uint v[4]; }} state;
    state turn(state s, uint key) {{
        for (int j = 0; j < 4; j++) s.v[j] = rotate(s.v[j], 7u) * s.v[(j + 1) % 4] + key;
        return s;
    }}
    kernel void k(global uint *x) {{
        state s = {{{{get_global_id(0), 1, 2, 3}}}};
        for (int j = 0; j < 10000; j++) {{ {steps} }}
        x[get_global_id(0)] = s.v[0];
    }}"""
    few, many = (
        generate(source, passes=PassRunner(), demand=Demand(launch, 1), effort="least")
        for launch in (Variant(global_size=(items, 1, 1)) for items in (4096, 8192))
    )
    assert few.earned_effort == "normal"
    assert few.image == many.image
