"""The inside of a process that runs one job. It imports little, so that it starts quickly."""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Hashable
from typing import Any

Post = Callable[[Hashable, Any], None]
"""Sends a finding to the parent, which keeps the latest under each key."""

STEP = "step"
"""The key for what the job is about to do, as in "building a kernel"."""
DONE = "done"


def serve(descriptor: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler never runs in a hung driver.
    os.set_inheritable(descriptor, False)
    with open(descriptor, "rb") as jobs, open(descriptor, "wb", closefd=False) as posts:

        def post(key: Hashable, value: Any) -> None:
            pickle.dump((key, value), posts)
            posts.flush()

        pickle.load(jobs)(post)
        sys.stdout.flush()
        post(DONE, True)
        os._exit(0)  # Drivers that work well may still crash or hang as they unload.
