"""The start of the service's process."""

import _signal  # type: ignore[import-not-found]
import os
import resource
import select
from _socket import socket

from weftcl.protocol import messages
from weftcl.protocol.encoding import decode, rebuild
from weftcl.service.link import Link
from weftcl.service.pool import Worker

_OPEN_FILES = 1024
"""The program may have lowered its limit, and a worker keeps over two hundred pipes."""


def serve() -> None:
    _leave_the_program()
    driver = Link(socket(fileno=0))
    driver.unsent += messages.GREETING.encode()
    driver.flush()
    arrived: list[bytearray] = []
    while driver.is_open and not arrived:
        select.select([driver.socket], [], [])
        arrived += driver.receive()
    if arrived:
        _run(driver, rebuild(messages.Hello, decode(arrived[0])[2]), arrived[1:])
    os._exit(0)


def _run(driver: Link, hello: messages.Hello, requests: list[bytearray]) -> None:
    """A build waits for the compiler's imports, so a worker begins them ahead of our own."""
    builds = decode(requests[0])[1] == messages.Build.__name__ if requests else driver.is_open
    workers = [Worker(None)] if builds else []
    from weftcl.service.server import Server
    from weftcl.service.session import Session

    session = Session(hello)
    session.pool.workers += workers
    Server(driver, session).run(requests)


def _leave_the_program() -> None:
    """Keep nothing of its: no descriptor, folder, or way with signals."""
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    os.chdir("/")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
    os.close(nowhere)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, _OPEN_FILES), most_files))
    for number in (_signal.SIGCHLD, _signal.SIGTERM):
        _signal.signal(number, _signal.SIG_DFL)
    _signal.signal(_signal.SIGINT, _signal.SIG_IGN)
    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
