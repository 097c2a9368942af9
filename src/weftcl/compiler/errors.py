"""How the compiler refuses."""


class BuildError(Exception):
    """The program cannot be built. The message is for the build log."""


class NotVectorizableError(Exception):
    """The kernel must run one work-item at a time. The message says why, for the remarks."""

    def __init__(self, reason: str, place: int = 0) -> None:
        super().__init__(reason)
        self.place = place
