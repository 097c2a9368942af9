"""The one exception that becomes an OpenCL error code."""


class CLError(Exception):
    """A status, and a sentence that names the argument and the limit.

    `result` is what the call returns all the same: clLinkProgram fails with a program.
    """

    def __init__(self, status: int, sentence: str, result: int = 0) -> None:
        super().__init__(sentence)
        self.status = status
        self.result = result
