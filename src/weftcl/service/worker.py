"""A worker: a process that runs one job at a time, so that a crash or a kill fails only that one.

It first sends its process id. Then it gets pickled calls, and answers each with an `Outcome`. An
empty message with two descriptors makes it fork a worker, which starts with all that this one has
imported and parsed.
"""

import fcntl
import gc
import os
import select
from _pickle import dumps, loads
from _signal import SIGKILL  # type: ignore[import-not-found]
from _socket import CMSG_LEN, MSG_CMSG_CLOEXEC, MSG_NOSIGNAL, MSG_WAITALL, socket
from contextlib import suppress
from importlib import import_module
from time import monotonic_ns
from typing import Any, NoReturn

from weftcl.compiler.errors import BuildError
from weftcl.protocol.messages import LENGTH_BYTES
from weftcl.protocol.tuples import NamedTuple
from weftcl.service.link import frame

_OBJECTS_BETWEEN_COLLECTIONS = 300_000
_DESCRIPTOR_BYTES = 4


class Outcome(NamedTuple):
    result: Any
    failure: str = ""
    """For the build log, if there is no result."""
    start: int = 0
    end: int = 0


def work(descriptor: int, lifeline: int) -> NoReturn:
    """The body of a forked process. It imports the compiler while it is idle."""
    try:
        while True:
            descriptor, lifeline = _serve(descriptor, lifeline)
    finally:
        os._exit(0)


def _serve(descriptor: int, lifeline: int) -> tuple[int, int]:
    """Return only in a new worker, with its own descriptors."""
    _end_with(lifeline)
    service = socket(fileno=descriptor)
    service.sendall(frame(dumps(os.getpid())), MSG_NOSIGNAL)
    import_module("weftcl.service.steps")
    imports = list(import_module("weftcl.compiler.operations").SOON_NEEDED)
    children: list[int] = []
    while True:
        while imports and not select.select([service], [], [], 0)[0]:
            import_module(imports.pop(0))
        call, descriptors = _receive(service)
        children = [child for child in children if not os.waitpid(child, os.WNOHANG)[0]]
        if call:
            service.sendall(frame(dumps(_run(call))), MSG_NOSIGNAL)
            if gc.get_count()[0] > _OBJECTS_BETWEEN_COLLECTIONS:
                gc.collect()
            continue
        with suppress(OSError):  # The service then finds that the new worker has ended.
            if (child := os.fork()) == 0:
                service.close()
                os.close(lifeline)
                return descriptors[0], descriptors[1]
            children.append(child)
        for each in descriptors:
            os.close(each)


def _end_with(lifeline: int) -> None:
    """When the service closes the pipe or dies, Linux kills this process and its tools."""
    os.setpgid(0, 0)
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([lifeline], [], [], 0)[0]:
        raise EOFError


def _receive(service: socket) -> tuple[bytes, list[int]]:
    room = CMSG_LEN(2 * _DESCRIPTOR_BYTES)
    head, extras, _, _ = service.recvmsg(LENGTH_BYTES, room, MSG_WAITALL | MSG_CMSG_CLOEXEC)
    if len(head) < LENGTH_BYTES:
        raise EOFError
    call, length = b"", int.from_bytes(head, "little")
    while len(call) < length:
        if not (piece := service.recv(length - len(call), MSG_WAITALL)):
            raise EOFError
        call += piece
    return call, [each for _, _, data in extras for each in memoryview(data).cast("i")]


def _run(call: bytes) -> Outcome:
    start = monotonic_ns()
    try:
        module, name, arguments = loads(call)
        result = getattr(import_module(f"weftcl.service.{module}"), name)(*arguments)
        return Outcome(result, "", start, monotonic_ns())
    except BuildError as error:
        failure = str(error)
    except MemoryError:
        failure = "error: the compiler ran out of memory"
    except Exception:
        import traceback

        failure = f"internal compiler error:\n{traceback.format_exc()}"
    return Outcome(None, failure, start, monotonic_ns())
