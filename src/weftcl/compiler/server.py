"""The compiler process: answers one driver's requests, as protocol/channel.py describes."""

import gc
import os
import resource
import select
from _socket import socket
from _thread import start_new_thread
from contextlib import suppress
from typing import Any

from weftcl.compiler import operations
from weftcl.compiler.errors import BuildError
from weftcl.compiler.llvm import toolchain
from weftcl.compiler.llvm.processor import resolve
from weftcl.protocol import channel
from weftcl.protocol.features import Features
from weftcl.protocol.kernel import Target, Variant
from weftcl.protocol.program import Options, Source, kernel_from

_IDLE_SECONDS = 60
_WATCH_MILLISECONDS = 2000
_OBJECTS_BETWEEN_COLLECTIONS = 300_000


def serve() -> None:
    """The garbage collector is off: it runs between requests, and only when that is worth it."""
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # Or the program's pipes would never close.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    start_new_thread(_end_with_driver, (os.getppid(),))
    driver = socket(fileno=0)
    with suppress(ConnectionError):
        while select.select([driver], [], [], _IDLE_SECONDS)[0]:
            request = channel.receive(driver)
            channel.send(driver, channel.RECEIVED)
            channel.send(driver, _answer(*request))
            if gc.get_count()[0] > _OBJECTS_BETWEEN_COLLECTIONS:
                gc.collect()
    os._exit(0)


def _end_with_driver(parent: int) -> None:
    """A fork of the driver may hold the socket open, so the parent is watched as well."""
    hang_up = select.poll()
    hang_up.register(0, select.POLLRDHUP)
    while not hang_up.poll(_WATCH_MILLISECONDS) and os.getppid() == parent:
        pass
    toolchain.stop_all()
    os._exit(0)


def _answer(folder: str, operation: str, *arguments: Any) -> tuple[bool, object]:
    try:
        with suppress(OSError):  # Relative includes are then not found, and clang says so.
            os.chdir(folder)
        return True, _perform(operation, arguments)
    except BuildError as error:
        return False, str(error)
    except MemoryError:
        return False, "error: the compiler ran out of memory"
    except Exception:
        import traceback

        return False, f"internal compiler error:\n{traceback.format_exc()}"
    finally:
        os.chdir("/")


def _perform(operation: str, arguments: Any) -> object:
    match operation, arguments:
        case "translate", (source, options, features, kind):
            typed = Source(*source), Options(*options), Features(*features)
            return operations.translate(*typed, kind)
        case "link", (inputs, kind, denormals_are_zero):
            return operations.link(inputs, kind, denormals_are_zero)
        case "import_spir", (data,):
            return operations.import_spir(data)
        case "resolve", (target,):
            return resolve(Target(*target))
        case "generate", (bitcode, denormals_are_zero, kernel, target, variant):
            launch = kernel_from(kernel), Target(*target), Variant(*variant)
            return operations.generate(bitcode, denormals_are_zero, *launch)
    raise BuildError(f"error: the compiler has no request {operation!r}; was WeftCL just updated?")
