"""Examine this machine: gather the facts, each in a process of its own, and run the checks."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from weftcl.report.doctor import machine_checks, report_checks
from weftcl.report.doctor.finding import Finding, worst_first
from weftcl.report.doctor.machine_checks import Machine
from weftcl.report.doctor.needs import check_needs, parse_needs
from weftcl.report.live import jobs
from weftcl.report.live.describe import Scope
from weftcl.report.live.isolation import Outcome, run_isolated
from weftcl.report.live.survey import MOST_PROCESSES, Survey, survey
from weftcl.report.model import DEFAULT_TIMEOUT

_LINKER_VARIABLES = ("LD_LIBRARY_PATH", "LD_PRELOAD")
# numpy and pyopencl bring this into a Python program before any driver is loaded.
_CXX_RUNTIME = "libstdc++.so.6"


def examine(*, need: str = "", timeout: float = DEFAULT_TIMEOUT) -> list[Finding]:
    """The findings on this machine, worst first. It runs a small kernel on every device."""
    return examine_machine(need, timeout, lambda step: None)[1]


def examine_machine(
    need: str, timeout: float, announce: Callable[[str], None]
) -> tuple[Machine, list[Finding]]:
    needs = parse_needs(need)
    announce("asking each driver")
    found = survey(Scope(kernel=False), timeout)
    announce("running a kernel on each device")
    machine = _probe(found, timeout)
    broken = {number for number, run in machine.kernel_runs.items() if run.posts.get("wrong") != 0}
    return machine, worst_first(
        [
            *(finding for check in machine_checks.CHECKS for finding in check(machine)),
            *(finding for check in report_checks.CHECKS for finding in check(found.report)),
            *check_needs(found.report, needs, broken),
        ]
    )


def _probe(found: Survey, timeout: float) -> Machine:
    numbers = {id(device): number for number, device in found.report.numbered_devices().items()}
    working = [
        driver for driver in found.drivers if driver.platforms and not driver.outcome.failure
    ]
    kernel_jobs = {
        numbers[id(device)]: partial(jobs.run_kernel, driver.source, p, d)
        for driver in working
        for p, platform in enumerate(driver.platforms)
        for d, device in enumerate(platform.devices)
        if id(device) in numbers and device.flag("CL_DEVICE_COMPILER_AVAILABLE") is not False
    }
    python_jobs = [partial(jobs.load_after, _CXX_RUNTIME, driver.source) for driver in working]
    own_jobs = [
        partial(jobs.list_devices_aloud, driver.source)
        for driver in working
        if any(platform.name == "WeftCL" for platform in driver.platforms)
    ]
    run = partial(run_isolated, timeout=timeout)
    with ThreadPoolExecutor(MOST_PROCESSES) as pool:
        kernel_runs = dict(zip(kernel_jobs, pool.map(run, kernel_jobs.values()), strict=True))
        python_loads = list(zip(working, pool.map(run, python_jobs), strict=True))
        own_output = [line for outcome in pool.map(run, own_jobs) for line in outcome.output]
    return Machine(found, kernel_runs, python_loads, _system_loader(timeout), own_output)


def _system_loader(timeout: float) -> Outcome | None:
    """The loader that programs would get without the dynamic linker's variables, if any is set."""
    plain = {name: value for name, value in os.environ.items() if name not in _LINKER_VARIABLES}
    if len(plain) == len(os.environ):
        return None
    return run_isolated(partial(jobs.examine_loader, False), timeout, plain)
