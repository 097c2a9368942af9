"""What Linux says about the processor, and about this process's share of it."""

import os
from collections.abc import Iterator


def _read(path: str, limit: int = 8192) -> str:
    """The start of a file of the kernel's. Which of them exist varies from machine to machine."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(limit).decode(errors="replace")
    except OSError:
        return ""


def _number(text: str) -> int:
    """0 for "max", -1 and nothing, which all mean that there is no limit."""
    return int(text) if text.strip().isdigit() else 0


def _cgroup_folders(controller: str, root: str) -> Iterator[str]:
    """This process's control group and all above it, each of which can set a limit."""
    for line in _read(f"{root}/proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            steps = [step for step in path.split("/") if step]
            for depth in range(len(steps) + 1):
                yield os.path.join(f"{root}/sys/fs/cgroup", controllers, *steps[:depth])


def usable_cores(root: str = "") -> int:
    """The cores in the affinity mask, or fewer if a CPU quota would throttle that many threads."""
    cores = len(os.sched_getaffinity(os.getpid()))
    for folder in _cgroup_folders("cpu", root):
        words = _read(f"{folder}/cpu.max").split() or [
            _read(f"{folder}/cpu.cfs_quota_us"),
            _read(f"{folder}/cpu.cfs_period_us"),
        ]
        quota, period = map(_number, words)
        if quota and period:
            cores = min(cores, -(-quota // period))
    return cores


def usable_memory(root: str = "") -> int:
    limits = [
        _number(_read(f"{folder}/{name}"))
        for folder in _cgroup_folders("memory", root)
        for name in ("memory.max", "memory.limit_in_bytes")
    ]
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *filter(None, limits)])


def last_cache() -> tuple[int, int]:
    """The bytes of the largest cache, and of its lines."""
    folders = [f"/sys/devices/system/cpu/cpu0/cache/index{n}" for n in range(5)]
    kibibytes, folder = max((_number(_read(f"{f}/size").rstrip("K\n")), f) for f in folders)
    return kibibytes * 1024, _number(_read(f"{folder}/coherency_line_size")) or 64


def clock_mhz(info: dict[str, str]) -> int:
    kilohertz = _number(_read("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"))
    return round(kilohertz / 1000 or float(info.get("cpu MHz", 0)))
