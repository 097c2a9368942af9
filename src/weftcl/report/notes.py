"""clinfo's notes on a loader whose version differs from its claim or from the platforms'."""

import re
from collections.abc import Iterable

from weftcl.report.model import Loader, Platform, find_version, format_version


def add_note(loader: Loader, note: str) -> None:
    loader.notes.append(note)
    if detected := re.search(r"(?:only supports|up to) OpenCL (\d\.\d)", note):
        loader.detected_version = detected[1]


def version_notes(loader: Loader, platforms: Iterable[Platform]) -> list[str]:
    declared = find_version(loader.text("CL_ICDL_OCL_VERSION"))
    detected = find_version(loader.detected_version) or declared
    if detected is None:
        return []
    notes = []
    if declared and declared < detected:
        notes.append(
            f"your OpenCL library declares to support OpenCL {format_version(declared)}, "
            f"but it seems to support up to OpenCL {format_version(detected)} too."
        )
    newest = max((platform.version or detected for platform in platforms), default=detected)
    if newest > max(detected, declared or detected):
        notes.append(
            f"your OpenCL library only supports OpenCL {format_version(detected)}, "
            f"but some installed platforms support OpenCL {format_version(newest)}. "
            f"Programs using {format_version(newest)} features may crash or behave unexpectedly"
        )
    return notes
