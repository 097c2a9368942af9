"""Serve the driver's requests, and outlive the program briefly."""

import gc
import os
import select
from functools import partial
from time import monotonic

from weftcl.protocol import messages
from weftcl.protocol.encoding import decode, encode, rebuild
from weftcl.service.link import Link
from weftcl.service.requests import Requests
from weftcl.service.session import Session

_IDLE_SECONDS = 60
_ADOPTED_IDLE_SECONDS = 5
"""A program that is process 1 or a subreaper inherits the service, and may wait for it to end."""
_LINGER_SECONDS = 15
_GLANCE_SECONDS = 0.05
"""A cache that is deleted after the program, as a temporary one is, is missed this soon."""
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_KINDS = {kind.__name__: kind for kind in messages.REQUESTS}


class Server:
    def __init__(self, driver: Link, session: Session) -> None:
        self._driver = driver
        self._session = session
        self._pool = session.pool
        self._requests = Requests(session)

    def run(self, arrived: list[bytearray]) -> None:
        session = self._session
        for message in arrived:
            self._handle(message)
        self._pool.dispatch()
        if not session.cache.read(session.hello.command_key):
            session.cache.write(session.hello.command_key, True)
        self._serve_program()
        self._driver.socket.close()
        self._driver.is_open = False
        if session.can_store:
            self._linger()
        self._pool.stop()

    def _serve_program(self) -> None:
        is_adopted = os.getppid() == self._session.hello.process
        patience = _ADOPTED_IDLE_SECONDS if is_adopted else _IDLE_SECONDS
        while self._driver.is_open:
            is_needed = self._pool.is_busy or self._requests.has_memories or self._driver.unsent
            if not self._wait(patience) and not is_needed:
                return
            if gc.get_count()[0] > _OBJECTS_BETWEEN_COLLECTIONS:
                gc.collect()

    def _linger(self) -> None:
        """Finish what has been begun, and compile what the program's next run will want."""
        self._session.is_lingering = True
        self._requests.prepare_next_run()
        self._pool.linger()
        deadline = monotonic() + _LINGER_SECONDS
        folder = self._session.cache.folder
        while self._pool.is_busy and monotonic() < deadline and os.path.isdir(folder):
            self._wait(_GLANCE_SECONDS)

    def _wait(self, seconds: float) -> bool:
        """Return False if nothing has happened, and nothing was due."""
        due = self._pool.dispatch()
        workers = {worker.link.socket.fileno(): worker for worker in self._pool.workers}
        watch = select.poll()
        for link in (self._driver, *(worker.link for worker in workers.values())):
            if link.is_open:
                watch.register(link.socket, select.POLLIN | (select.POLLOUT if link.unsent else 0))
        events = watch.poll(1000 * max(0, seconds if due is None else min(seconds, due)))
        for descriptor, _ in events:
            if descriptor in workers:
                self._pool.attend(workers[descriptor])
            else:
                self._driver.flush()
                for message in self._driver.receive():
                    self._handle(message)
        return bool(events) or due is not None

    def _handle(self, message: bytearray) -> None:
        ticket, name, fields = decode(message)
        self._requests.handle(rebuild(_KINDS[name], fields), partial(self._answer, ticket))

    def _answer(self, ticket: int, reply: object) -> None:
        if self._driver.is_open:
            self._driver.send(encode((ticket, reply)))
