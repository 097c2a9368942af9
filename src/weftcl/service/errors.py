"""How input is refused before it reaches the compiler. The message is for the user."""


class InvalidOptions(Exception):
    """The options are not those of OpenCL."""


class InvalidBinary(Exception):
    """The bytes are not an intact program binary."""
