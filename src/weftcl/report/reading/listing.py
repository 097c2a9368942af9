"""Read the output of `clinfo --list`, human or raw."""

import re

from weftcl.report.model import UNSTATED, Device, Platform, Section
from weftcl.report.reading.assemble import Run
from weftcl.report.reading.scan import Piece

_PLATFORM = re.compile(r"(Platform\s+#)?(\d{1,4}):\s+(.+)")
_DEVICE = re.compile(
    r"(?:(?:[`'+|\\]?(?:--|[\u2013\u2014])\s*)?(Offline\s+)?Device\s+#\d{1,4}|\d{1,4}([.*])\d{1,4})"
    r":\s+(.+)"
)


def find_listings(pieces: list[Piece]) -> list[Run]:
    runs: list[Run] = []
    unmistakable: set[int] = set()  # A raw list without devices looks like any numbered list.
    last_number = last_index = -1
    for index, piece in enumerate(pieces):
        if platform := _PLATFORM.fullmatch(piece.text):
            is_human, number = platform[1], int(platform[2])
            if not runs or number <= last_number or (not is_human and index > last_index + 1):
                runs.append(Run())
            runs[-1].report.platforms.append(Platform())
            _set_name(runs[-1].report.platforms[-1], "CL_PLATFORM_NAME", platform[3])
            last_number = number
            if is_human:
                unmistakable.add(len(runs) - 1)
        elif (device := _DEVICE.fullmatch(piece.text)) and runs:
            if device[2] and index > last_index + 1:
                continue
            owner = runs[-1].report.platforms[-1]
            devices = owner.offline_devices if device[1] or device[2] == "*" else owner.devices
            devices.append(Device())
            _set_name(devices[-1], "CL_DEVICE_NAME", device[3])
            unmistakable.add(len(runs) - 1)
        else:
            continue
        runs[-1].used.add(index)
        last_index = index
    for run in runs:
        run.report.platform_count = len(run.report.platforms)
        for listed in run.report.platforms:
            listed.device_count = len(listed.devices)
    return [runs[number] for number in sorted(unmistakable)]


def _set_name(section: Section, name: str, text: str) -> None:
    if text != UNSTATED:
        section.properties[name] = text
