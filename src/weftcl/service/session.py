"""What all parts of one service share."""

import os
from contextlib import suppress
from typing import Literal

from weftcl.protocol.messages import Hello
from weftcl.service.cache import Cache
from weftcl.service.pool import Pool
from weftcl.service.worker import Outcome

_APPEND = os.O_WRONLY | os.O_APPEND


class Session:
    def __init__(self, hello: Hello) -> None:
        own, *shared = map(os.fsdecode, hello.cache_folders)
        self.hello = hello
        self.cache = Cache(hello.version, own, hello.cache_bytes if own else 0, tuple(shared))
        self.can_store = self.cache.attend()
        self.pool = Pool(hello.cores, hello.memory_bytes, hello.build_seconds)
        self.launched_kernels = 0
        self.underrated_kernels = 0
        """Those that got scalar code to save a compile, and then ran for longer than that takes."""
        self.is_lingering = False
        """The program has ended, and work goes on for the sake of its next run."""

    def note(self, kind: Literal["translation", "generation"], name: str, outcome: Outcome) -> None:
        """Tell `weftcl run --profile` of a job."""
        if self.hello.profile_file and not self.is_lingering:
            from weftcl.protocol.profile import Span, pack

            span = Span(kind, name, outcome.start, outcome.end, self.hello.process, "compiler")
            with (
                suppress(OSError),
                open(os.open(self.hello.profile_file, _APPEND), "ab", 0) as file,
            ):
                file.write(pack([span]))
