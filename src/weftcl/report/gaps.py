"""What a cut report lacks, judged by its own counts and by the lines that end each block."""

from collections.abc import Iterator

from weftcl.report.model import CLINFO, Device, Platform, Report


def find_gaps(report: Report) -> list[str]:
    """A phrase for each part that is missing; none if the report is whole."""
    gaps = list(_gaps(report)) if report.tool == CLINFO else []
    return gaps or (["the end of the report"] if report.ends_early else [])


def _gaps(report: Report) -> Iterator[str]:
    if report.platform_count is None:
        yield "the header, with the number of platforms"
    elif (absent := report.platform_count - len(report.platforms)) > 0:
        yield f"{absent} of the {report.platform_count} platforms"
    names_only = all(
        len(section.properties) <= 1 for section in (*report.platforms, *report.devices)
    )
    for number, platform in enumerate(report.platforms):
        yield from _missing_devices(platform, f"platform {platform.name or number}")
    for place, device in report.numbered_devices().items():
        if not names_only and "CL_DEVICE_EXTENSIONS" not in device:
            yield f"the later properties of device {device.name or place}"
    if report.null_platform and "TYPE_ALL)" not in report.null_platform[-1].call:
        yield "the end of the NULL platform section"
    if report.loader.properties and "CL_ICDL_OCL_VERSION" not in report.loader:
        yield "the end of the ICD loader section"
    has_closing = report.null_platform or report.loader.properties
    if not has_closing and report.devices and _stops_in_extensions(report.devices[-1]):
        yield "the end of the last device's extensions"


def _missing_devices(platform: Platform, title: str) -> Iterator[str]:
    if platform.device_count is None:
        if not platform.devices:
            yield f"the devices of {title}"
    elif (absent := platform.device_count - len(platform.devices)) > 0:
        yield f"{absent} of the {platform.device_count} devices of {title}"


def _stops_in_extensions(device: Device) -> bool:
    """Whether the list with versions, which ends a device, stops short of the plain list."""
    if "CL_DEVICE_NUMERIC_VERSION" not in device.properties or device.errors:
        return False
    plain = (device.text("CL_DEVICE_EXTENSIONS") or "").split()
    versioned = [item["name"] for item in device.items("CL_DEVICE_EXTENSIONS_WITH_VERSION")]
    return len(versioned) < len(plain) and versioned == plain[: len(versioned)]
