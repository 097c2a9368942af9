"""Programs that run through the driver, and a view of the services that they start."""

import contextlib
import os
from pathlib import Path

import numpy as np

from tests import support
from weftcl.protocol.messages import CACHE_LAYOUT, CACHE_SUFFIX
from weftcl.service.cache import Cache

NO_SERVICE = {"WEFTCL_PYTHON": "/bin/false"}
"""Whatever a run does with this, it does from the cache."""


def stored_by(expression, before="", options=""):
    """Build and run a kernel that stores an int."""
    out = np.zeros(1, np.int32)
    source = f"{before}\nkernel void k(global int *out) {{ *out = {expression}; }}"
    support.run_kernel(support.open_queue(), source, 1, None, out, options=options)
    return int(out[0])


def result_or_error(*arguments):
    import pyopencl as cl

    try:
        return stored_by(*arguments)
    except cl.Error as error:
        return str(error)


def entries(folder):
    """Without those that are still being written, whose names have one more suffix."""
    files = Path(folder, CACHE_LAYOUT).glob(f"*{CACHE_SUFFIX}")
    return sorted(file for file in files if file.suffixes == [CACHE_SUFFIX])


def cache_in(folder):
    return Cache("", str(Path(folder, CACHE_LAYOUT)), 2**30)


def wait_for_services(folder):
    cache_in(folder).wait_for_services()


def helpers():
    """By process id, the parent and the command of all that serves this process's cache folder."""
    mark = os.fsencode(f"WEFTCL_CACHE_DIR={os.environ['WEFTCL_CACHE_DIR']}")
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            command = (process / "cmdline").read_bytes()
            is_helper = b"weftcl.service.main" in command or b"-cc1" in command
            if is_helper and mark in (process / "environ").read_bytes().split(b"\0"):
                parent = (process / "stat").read_text().rpartition(")")[2].split()[1]
                found[int(process.name)] = int(parent), command
    return found


def service_process():
    found = helpers()
    (service,) = (pid for pid, (parent, _) in found.items() if parent not in found)
    return service
