"""Our own JSON, which `weftcl parse` prints. docs/reports.md describes it."""

from typing import Any

from weftcl.report.controls import one_line
from weftcl.report.gaps import find_gaps
from weftcl.report.model import FORMAT_VERSION, Device, Platform, Report, Section


def to_json(report: Report) -> dict[str, Any]:
    """The report as the dictionaries and lists of `weftcl parse`."""
    loader = report.loader
    has_loader = loader.properties or loader.errors or loader.notes
    return {
        "format_version": FORMAT_VERSION,
        "tool": report.tool,
        "platform_count": report.platform_count,
        "platforms": [_platform(platform) for platform in report.platforms],
        "null_platform": [
            {
                "call": call.call,
                "result": one_line(call.result),
                "platform": call.platform and one_line(call.platform),
                "devices": [one_line(name) for name in call.devices],
            }
            for call in report.null_platform
        ],
        "loader": {**_values(loader), "notes": loader.notes} if has_loader else None,
        "cut": find_gaps(report),
        "failures": report.failures,
        "unparsed": report.unparsed,
    }


def _platform(platform: Platform) -> dict[str, Any]:
    return {
        "name": platform.name,
        "device_count": platform.device_count,
        "icd_file": platform.icd_file,
        "library": platform.library,
        **_values(platform),
        "devices": [_device(device) for device in platform.devices],
        "offline_devices": [_device(device) for device in platform.offline_devices],
    }


def _device(device: Device) -> dict[str, Any]:
    return {
        "name": device.name,
        "type": device.type,
        "compute_units": device.compute_units,
        "global_mem_bytes": device.global_mem_bytes,
        "max_work_group_size": device.max_work_group_size,
        "fp64": device.fp64,
        "image_support": device.image_support,
        **_values(device),
        "extensions": sorted(device.extensions),
    }


def _values(section: Section) -> dict[str, Any]:
    """Text has single spaces, so that a paste gives the same whether or not it kept its own."""
    properties = {
        name: section.text(name) if isinstance(value, str) else value
        for name, value in sorted(section.properties.items())
    }
    return {"properties": properties, "errors": dict(sorted(section.errors.items()))}
