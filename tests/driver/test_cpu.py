"""What the CPU device says of the machine, and the groups that it chooses."""

import math
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import support
from tests.driver import internals, raw
from weftcl.opencl import DeviceInfo

SIZES = st.tuples(st.integers(1, 10**6), st.integers(1, 3000), st.integers(1, 50))
TILES = st.sampled_from([(1, 1, 1), (16, 1, 1), (64, 1, 1), (16, 4, 1), (1, 8, 1)])


@given(size=SIZES, tile=TILES, threads=st.integers(1, 64))
def test_free_groups_are_whole_tiles_and_plenty(size, tile, threads):
    local = internals.local_size("free", size, tile, threads)
    assert all(
        n == whole or n % step == 0 for n, whole, step in zip(local, size, tile, strict=True)
    )
    assert math.prod(local) <= 4096
    groups, tiles = (
        math.prod(-(-a // b) for a, b in zip(size, by, strict=True)) for by in (local, tile)
    )
    assert groups >= min(tiles, 8 * threads)


@given(size=SIZES | st.tuples(*[st.integers(1, 9)] * 3), tile=TILES, threads=st.integers(1, 64))
def test_long_work_items_reach_most_threads(size, tile, threads):
    local = internals.local_size("spread", size, tile, threads)
    groups = math.prod(-(-whole // n) for whole, n in zip(size, local, strict=True))
    assert 2 * groups >= min(math.prod(size), threads)
    if math.prod(size) >= 8 * threads * math.prod(tile):
        assert local == internals.local_size("free", size, tile, threads)


@given(size=SIZES, width=st.sampled_from([1, 8, 16]), threads=st.integers(1, 64))
def test_chosen_groups_divide_the_range_and_fill_the_lanes(size, width, threads):
    local = internals.local_size("dividing", size, (width, 1, 1), threads)
    assert all(whole % n == 0 for n, whole in zip(local, size, strict=True))
    assert local[0] % width == 0 or size[0] % width != 0


@pytest.mark.parametrize(
    ("groups", "files", "cores", "memory"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 3, None),
        ("0::/", {"cpu.max": "50000 100000\n", "memory.max": "1048576\n"}, 1, 2**20),
        ("0::/", {"cpu.max": "max 100000\n", "memory.max": "max\n"}, 64, None),
        (
            "4:memory:/gone\n3:cpu,cpuacct:/gone",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": "400000\n",
                "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
                "memory/memory.limit_in_bytes": "4096\n",
            },
            4,
            4096,
        ),
        ("0::/", {"memory.max": "max\n", "memory.high": "8192\n"}, 64, 8192),
        (
            "2:cpuacct,cpu:/",
            {"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "100000\n"},
            2,
            None,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000"}, 64, None),
    ],
)
def test_control_groups_limit_cores_and_memory(tmp_path, groups, files, cores, memory):
    paths = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (paths | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert internals.limits_under(tmp_path) == (cores, memory or physical)


def test_every_core_query_has_an_answer():
    device, size = raw.cpu_device(), raw.words(0)
    unanswered = [
        name
        for name, code in DeviceInfo.members().items()
        if not name.endswith(("_KHR", "_NV"))
        and raw.status_of("clGetDeviceInfo", device, code, 0, None, size) != "SUCCESS"
    ]
    assert unanswered == []


def test_the_platform_lists_the_extensions_that_every_device_is_sure_to_have():
    device = support.open_queue().device
    listed = device.platform.extensions.split()
    assert [each.name for each in device.platform.extensions_with_version] == listed
    assert set(device.extensions.split()) ^ set(listed) == {"cl_intel_unified_shared_memory"}


def native_floats():
    return support.open_queue().device.native_vector_width_float


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="names processors of x86")
@pytest.mark.parametrize(("cpu", "width"), [("x86-64", 4), ("haswell", 8), ("znver4", 16)])
def test_native_widths_are_those_of_the_processor_that_code_is_made_for(cpu, width):
    assert support.call_in_child(native_floats, env={"WEFTCL_CPU": cpu}) == width
