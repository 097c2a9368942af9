"""Intel's `sycl-ls`. Its Level Zero, CUDA and HIP devices are not OpenCL's, and are left unread."""

from weftcl.report.reading.applications.rules import Format, Rule, Scope

FORMAT = Format(
    "sycl-ls",
    r"(?:^|[ /\\$#>])sycl-ls(?:\.exe)?(?: -\S+)*$",
    Rule(
        r"\[opencl:(?P<type>[a-z]+)(?:(?::|\]\[opencl:)(?P<key>\d+))?\] (?P<platform_name>[^,]+), "
        r"(?P<name>.+?) (?P<version>OpenCL \d\.\d.*?|\d\.\d) ?\[(?P<driver>[^\[\]]*)\]$",
        Scope.DEVICE,
        is_unmistakable=True,
    ),
    Rule(r"^Platforms: (?P<platform_count>0)$"),
    Rule(
        r"^No platforms found - run with",
        is_unmistakable=True,
        is_message=True,
        facts={"platform_count": "0"},
    ),
    Rule(r"\[\w+:(?:cpu|gpu|acc|fpga)(?::\d+)?\]", is_unmistakable=True, is_message=True),
)
