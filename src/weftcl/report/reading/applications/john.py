"""John the Ripper: `john --list=opencl-devices`, and the devices that a session names."""

from weftcl.report.reading.applications.rules import SIZE, Format, Rule, Scope

FORMAT = Format(
    "John the Ripper",
    r"(?:\bjohn(?:\.exe)? .{0,200}|\S )--?list=opencl-devices$|^Using default input encoding: ",
    Rule(
        r"^Platform #\d+ name: (?P<platform_name>.+?)(?:, version: (?P<platform_version>.+))?$",
        Scope.PLATFORM,
        is_unmistakable=True,
    ),
    Rule(r"^Platform version: (?P<platform_version>.+)", within=Scope.PLATFORM),
    Rule(r"^Platform extensions: (?P<platform_extensions>.+)", within=Scope.PLATFORM),
    Rule(r"^Device #\d+ \((?P<key>\d+)\) name: (?P<name>.+)", Scope.DEVICE, is_unmistakable=True),
    Rule(r"^Device (?P<key>\d+)(?:@\S+)?: (?P<name>.+?)(?: \[(?P<board>.+)\])?$", Scope.DEVICE),
    *(
        Rule(rf"^{label}: {value}", within=Scope.DEVICE)
        for label, value in {
            "Board name": "(?P<board>.+)",
            "Device vendor": "(?P<vendor>.+)",
            "Device type": r"(?P<type>\w+)",
            "Device version": "(?P<version>.+)",
            "OpenCL version support": "(?P<c_version>.+)",
            "Driver version": "(?P<driver>.+)",
            "Global Memory": f"(?P<memory>{SIZE})",
            "Local Memory": f"(?P<local>{SIZE})",
            r"Max memory alloc\. size": f"(?P<allocation>{SIZE})",
            r"Max clock \(MHz\) ?": r"(?P<clock>\d+)",
            "Max Work Group Size": r"(?P<group_size>\d+)",
            "Parallel compute cores": r"(?P<units>\d+)",
            "Device extensions": "(?P<extensions>.+)",
        }.items()
    ),
    Rule(
        r"^Error: No OpenCL-capable platforms",
        is_unmistakable=True,
        is_message=True,
        facts={"platform_count": "0"},
    ),
    Rule(
        r"^Error: No OpenCL-capable devices|^No OpenCL devices found"
        r"|Error creating context for device|OpenCL CL_\w+ \(-\d+\) error in ",
        is_unmistakable=True,
        is_message=True,
    ),
)
