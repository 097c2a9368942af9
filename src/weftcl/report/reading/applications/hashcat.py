"""hashcat 3 to 7: the list of `hashcat -I`, and the shorter one that every run starts with."""

from weftcl.report.reading.applications.rules import SIZE, Format, Rule, Scope

_IS = r"[. ]+: ?"
_DEVICE = r"^(?:[*-] )?Device #(?P<key>\d+): (?P<name>.+?), "
_UNITS = r", (?P<units>\d+)MCU$"

FORMAT = Format(
    "hashcat",
    r"[Hh]ashcat \(?v[^ )]+\)? starting",
    Rule(r"^(?:CUDA|HIP|Metal) Info:$", Scope.OTHER_API, is_unmistakable=True),
    Rule(r"^(?:CUDA|HIP|METAL) API \(.*\)$", Scope.OTHER_API, is_unmistakable=True),
    Rule(r"^(?:OpenCL )?Platform ID #\d+$", Scope.PLATFORM, is_unmistakable=True),
    Rule(
        r"^OpenCL API \((?P<platform_version>.*)\) - Platform #\d+ \[(?P<platform_vendor>.*)\]$",
        Scope.PLATFORM,
        is_unmistakable=True,
    ),
    Rule(
        r"^OpenCL Platform #\d+: (?P<platform_vendor>.+?)(?:, skipped.*)?$",
        Scope.PLATFORM,
        is_unmistakable=True,
    ),
    Rule(rf"^Vendor{_IS}(?P<platform_vendor>.+)", within=Scope.PLATFORM),
    Rule(rf"^Name{_IS}(?P<platform_name>.+)", within=Scope.PLATFORM),
    Rule(rf"^Version{_IS}(?P<platform_version>.+)", within=Scope.PLATFORM),
    Rule(r"^Backend Device ID #(?P<key>\d+)", Scope.DEVICE, is_unmistakable=True),
    Rule(r"^Device ID #(?P<key>\d+)$", Scope.DEVICE),
    *(
        Rule(rf"^{label}{_IS}{value}", within=Scope.DEVICE)
        for label, value in {
            "Type": "(?P<type>.+)",
            "Vendor": "(?P<vendor>.+)",
            "Name": "(?P<name>.+)",
            "Version": "(?P<version>.+)",
            r"Processor\(s\)": r"(?P<units>\d+)",
            "Clock": r"(?P<clock>\d+)",
            "Memory": rf"(?P<allocation>\d+)/(?P<memory>{SIZE}) allocatable",
            "Memory.Total": rf"(?P<memory>{SIZE})(?: \(limited to (?P<allocation>{SIZE}))?",
            "Local.Memory": rf"(?P<local>{SIZE})",
            "OpenCL.Version": "(?P<c_version>.+)",
            "Driver.Version": "(?P<driver>.+)",
        }.items()
    ),
    Rule(
        rf"{_DEVICE}(?P<allocation>\d+)/(?P<memory>{SIZE}) allocatable{_UNITS}",
        Scope.DEVICE,
        is_unmistakable=True,
    ),
    Rule(
        rf"{_DEVICE}\d+/(?P<memory>{SIZE})(?: \((?P<allocation>{SIZE}) allocatable\))?{_UNITS}",
        Scope.DEVICE,
        is_unmistakable=True,
    ),
    Rule(rf"{_DEVICE}skipped\.?$", Scope.DEVICE),
    Rule(
        r"^(?:ERROR: )?clGetPlatformIDs\(\) ?:.*(?:PLATFORM_NOT_FOUND|-1001)",
        is_unmistakable=True,
        is_message=True,
        facts={"platform_count": "0"},
    ),
    Rule(r"^ATTENTION! No OpenCL.* (?:platform|installation) found", is_message=True),
    Rule(r"^(?:ERROR: )?cl[A-Z]\w+\(\) ?: ", is_unmistakable=True, is_message=True),
    Rule(r"No devices found/left", is_unmistakable=True, is_message=True),
)
