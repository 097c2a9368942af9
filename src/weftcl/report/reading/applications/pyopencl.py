"""pyopencl: platforms and devices as Python prints them, and its exceptions."""

from weftcl.report.reading.applications.rules import Format, Rule, Scope

_ADDRESS = r" at (?P<key>0x[0-9a-fA-F]+)>"
_ERROR = r"\b(?:pyopencl\.(?:\w+\.)?\w*|Logic)Error: "

FORMAT = Format(
    "pyopencl",
    r"^import pyopencl\b",
    Rule(
        rf"<pyopencl\.Platform u?'(?P<platform_name>[^']*)'{_ADDRESS}",
        Scope.PLATFORM,
        is_unmistakable=True,
    ),
    Rule(
        rf"<pyopencl\.Device u?'(?P<name>[^']*)' on u?'(?P<platform_name>[^']*)'{_ADDRESS}",
        Scope.DEVICE,
        is_unmistakable=True,
    ),
    Rule(
        rf"{_ERROR}(?i:clGetPlatformIDs failed)",
        is_unmistakable=True,
        is_message=True,
        facts={"platform_count": "0"},
    ),
    Rule(_ERROR, is_unmistakable=True, is_message=True),
    shows_empty_platforms=False,
)
