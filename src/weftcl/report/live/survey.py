"""Ask each driver on this machine, and the loader, and put their answers into one report."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from weftcl.report.controls import one_line
from weftcl.report.live import jobs
from weftcl.report.live.describe import Scope
from weftcl.report.live.icds import Icd, Search, find_icds
from weftcl.report.live.isolation import Outcome, run_isolated
from weftcl.report.live.null_platform import Listed
from weftcl.report.model import DEFAULT_TIMEOUT, Loader, Platform, Report
from weftcl.report.notes import version_notes

MOST_PROCESSES = 8


@dataclass
class Driver:
    """One library and what came of asking it."""

    icd: Icd
    source: jobs.Source
    outcome: Outcome
    platforms: list[Platform] = field(default_factory=list)

    @property
    def load_error(self) -> str | None:
        error: str | None = self.outcome.posts.get("load_error")
        return error


@dataclass
class Survey:
    search: Search
    drivers: list[Driver]
    loader: Outcome
    report: Report


def survey(scope: Scope, timeout: float, null_platform: bool = False) -> Survey:
    search = find_icds()
    ask_loader = partial(jobs.examine_loader, not scope.names_only)
    with ThreadPoolExecutor(MOST_PROCESSES) as pool:
        asked_loader = pool.submit(run_isolated, ask_loader, timeout)
        drivers = list(pool.map(partial(_ask_driver, scope, timeout), search.icds))
        loader = asked_loader.result()
    if loader.failure and any(driver.outcome.failure for driver in drivers):
        with tempfile.TemporaryDirectory() as folder:
            loader = run_isolated(ask_loader, timeout, _without_failed(drivers, Path(folder)))
    listed: list[Listed] = loader.posts.get("listed", [])
    known = {_identity(platform) for driver in drivers for platform in driver.platforms}
    if any((item.name, item.version) not in known for item in listed):
        # The loader has platforms built in, or a vendors folder of its own.
        own = _ask_driver(scope, timeout, Icd(None, jobs.LOADER), is_loader=True)
        drivers.append(own)

    platforms, visible = _in_loader_order(drivers, listed)
    report = Report(len(platforms), platforms, loader.posts.get("null_calls", []))
    report.loader = loader.posts.get("loader", Loader())
    report.loader.notes = version_notes(report.loader, visible)
    report.failures = [
        one_line(f"the driver of {driver.icd} {driver.outcome.failure}")
        for driver in drivers
        if driver.outcome.failure
    ]
    if loader.failure:
        report.failures.append(f"the loader, with all drivers in one process, {loader.failure}")
    elif null_platform and listed:
        outcome = run_isolated(partial(jobs.describe_null_platform, scope), timeout)
        platforms += _platforms(outcome, None)
    return Survey(search, drivers, loader, report)


def _ask_driver(scope: Scope, timeout: float, icd: Icd, is_loader: bool = False) -> Driver:
    source = jobs.Source(icd.library, is_loader)
    if not icd.library:
        reason = icd.read_error.strerror if icd.read_error else "its first line is empty"
        return Driver(icd, source, Outcome({"load_error": reason}, None, []))
    outcome = run_isolated(partial(jobs.describe, source, scope), timeout)
    return Driver(icd, source, outcome, _platforms(outcome, icd.file))


def _platforms(outcome: Outcome, icd_file: str | None) -> list[Platform]:
    platforms: list[Platform] = []
    for key, section in outcome.posts.items():
        match key:
            case ("platform", _):
                section.icd_file = icd_file and one_line(icd_file)
                section.library = one_line(outcome.posts["path"] or "") or None
                platforms.append(section)
            case ("device", number, _):
                platforms[number].devices.append(section)
            case ("offline", number, _):
                platforms[number].offline_devices.append(section)
    return platforms


def _without_failed(drivers: list[Driver], folder: Path) -> dict[str, str]:
    """An environment in which a loader finds only the drivers that answered."""
    for number, driver in enumerate(drivers):
        if driver.icd.is_registered and driver.platforms and not driver.outcome.failure:
            (folder / f"{number}.icd").write_bytes(os.fsencode(driver.icd.library))
    environment = {**os.environ, "OCL_ICD_VENDORS": f"{folder}/"}
    environment.pop("OCL_ICD_FILENAMES", None)
    return environment


def _identity(platform: Platform) -> tuple[object, object]:
    values = platform.properties
    return values.get("CL_PLATFORM_NAME", ""), values.get("CL_PLATFORM_VERSION", "")


def _in_loader_order(
    drivers: list[Driver], listed: list[Listed]
) -> tuple[list[Platform], list[Platform]]:
    """All platforms, and those that the loader lists. These come first, so that the numbers are
    those of every other program; of the rest, any that merely repeats one is left out."""
    remaining = [platform for driver in drivers for platform in driver.platforms]
    visible = []
    for item in listed:
        for index, platform in enumerate(remaining):
            if _identity(platform) == (item.name, item.version):
                visible.append(remaining.pop(index))
                break
    platforms = list(visible)
    for platform in remaining:
        if _identity(platform) not in map(_identity, platforms):
            platforms.append(platform)
    return platforms, visible


def query(*, timeout: float = DEFAULT_TIMEOUT) -> Report:
    """This machine's report. A driver that is silent for `timeout` seconds is given up."""
    return survey(Scope(), timeout).report
