"""darktable 2 to 5: `darktable-cltest`, or `darktable -d opencl`. A line may start with a time."""

from weftcl.report.reading.applications.rules import SIZE, Format, Rule, Scope

_TIME = r"^(?:\d+[.,]\d+ )?"
_INIT = r"\[(?:dt_)?opencl_(?:device_)?init\] "
_DEVICE = r"device (?P<key>\d+) ['`](?P<name>.+)'"

FORMAT = Format(
    "darktable",
    r"\[opencl_init\] opencl related configuration options",
    Rule(rf"{_INIT}found (?P<platform_count>\d+) platform", is_unmistakable=True),
    Rule(
        rf"{_INIT}(?:could not get platforms|0 platforms detected)",
        is_unmistakable=True,
        is_message=True,
        facts={"platform_count": "0"},
    ),
    Rule(
        rf"{_INIT}discarding CPU {_DEVICE}",
        Scope.DEVICE,
        is_unmistakable=True,
        is_message=True,
        facts={"type": "CPU"},
    ),
    Rule(rf"{_INIT}discarding {_DEVICE}", Scope.DEVICE, is_unmistakable=True, is_message=True),
    Rule(
        rf"{_INIT}{_DEVICE} (?:has|doesn't have|supports image"
        rf"|allows GPU memory allocations of up to (?P<allocation>{SIZE}))",
        Scope.DEVICE,
        is_unmistakable=True,
    ),
    Rule(rf"{_INIT}device (?P<key>\d+): (?P<name>.+)", Scope.DEVICE, is_unmistakable=True),
    Rule(rf"{_TIME}DEVICE: (?P<key>\d+): '(?P<name>.+)'", Scope.DEVICE, is_unmistakable=True),
    *(
        Rule(rf"{_TIME}{label}: {value}", within=Scope.DEVICE)
        for label, value in {
            "PLATFORM NAME & VENDOR": "(?P<platform_name>[^,]+), (?P<platform_vendor>.+)",
            "PLATFORM, VENDOR & ID": "(?P<platform_name>[^,]+), (?P<platform_vendor>.+), ID=",
            "DRIVER.VERSION": "(?P<driver>.+)",
            "DEVICE.VERSION": "(?P<version>[^,]+)",
            "DEVICE.TYPE": r"(?P<type>\w+)",
            "GLOBAL.MEM.SIZE": f"(?P<memory>{SIZE})",
            "MAX.MEM.ALLOC": f"(?P<allocation>{SIZE})",
            "COMPUTE UNITS": r"(?P<units>\d+)",
            "MAX.WORK.GROUP.SIZE": r"(?P<group_size>\d+)",
        }.items()
    ),
    Rule(_INIT, is_unmistakable=True, is_message=True),
    shows_empty_platforms=False,
)
