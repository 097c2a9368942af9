"""How a build is refused. The message is for the build log."""


class BuildFailure(Exception):
    """The program is wrong, or the compiler failed on it."""


class InvalidOptions(Exception):
    """The options are not those of OpenCL."""


class InvalidBinary(Exception):
    """The bytes are not an intact program binary."""
