"""How the compiler refuses."""


class BuildError(Exception):
    """The program cannot be built. The message is for the build log."""
