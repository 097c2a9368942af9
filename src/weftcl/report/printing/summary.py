"""One screen: a row for each device, under its platform and the files behind that."""

from weftcl.report.model import UNSTATED, Device, Report, format_version
from weftcl.report.printing.selection import Selection
from weftcl.report.properties.kinds import format_bytes

_HEADINGS = ("", "type", "units", "memory", "largest", "OpenCL C", "fp64", "images", "name")
_ANSWERS = {True: "yes", False: "no", None: "?"}


def table(report: Report, selection: Selection) -> str:
    groups = [
        (
            platform,
            number,
            [_row(number, *item) for item in selection.among(number, platform.devices)],
        )
        for number, platform in selection.platforms(report)
    ]
    if not groups:
        return "No platform.\n"
    cells = [_HEADINGS, *(row for _, _, rows in groups for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]

    def format_row(row: tuple[str, ...]) -> str:
        return "  " + "  ".join([*map(str.ljust, row[:-1], widths), row[-1]])

    lines = [format_row(_HEADINGS)] if len(cells) > 1 else []
    for platform, number, rows in groups:
        version = f" (OpenCL {format_version(platform.version)})" if platform.version else ""
        name = platform.name or platform.text("CL_PLATFORM_VENDOR") or UNSTATED
        lines.append(f"Platform {number}: {name}{version}")
        if platform.library:
            lines.append(f"  {platform.icd_file or 'no .icd file'} -> {platform.library}")
        lines += map(format_row, rows)
        if platform.device_count == 0:
            lines.append("  no device")
    return "".join(f"{line}\n" for line in lines)


def _row(platform: int, number: int, device: Device) -> tuple[str, ...]:
    largest = device.number("CL_DEVICE_MAX_MEM_ALLOC_SIZE")
    is_emulator = "emulat" in (device.name or "").lower()
    return (
        f"{platform}:{number}",
        "emulator" if is_emulator else device.type or "?",
        "?" if device.compute_units is None else str(device.compute_units),
        *(
            "?" if size is None else format_bytes(size)
            for size in (device.global_mem_bytes, largest)
        ),
        format_version(device.c_versions[-1]) if device.c_versions else "?",
        _ANSWERS[device.fp64],
        _ANSWERS[device.image_support],
        device.name or UNSTATED,
    )
