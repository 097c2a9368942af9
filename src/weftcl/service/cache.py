"""The disk cache: one file for each key. A cache that fails in any way only costs time.

protocol/messages.py describes the files, which the driver reads too.
"""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from weftcl.protocol.encoding import DIGEST_BYTES, decode, digest, encode
from weftcl.protocol.messages import CACHE_SUFFIX
from weftcl.protocol.tuples import NamedTuple

# The ledger grows by a byte for each block stored. Appending needs no lock, and its length tells
# when the cache is full without listing it.
_LEDGER = "ledger"
_BLOCK_BYTES = 4096
# This file stays empty. Services share a lock on its byte 0, and each key has another byte.
_LOCKS = "locks"
_OTHERS_WRITE = stat.S_IWGRP | stat.S_IWOTH


class Cache(NamedTuple):
    version: str
    folder: str
    """The one that is written. It is empty if the cache is switched off."""
    limit_bytes: int
    shared_folders: tuple[str, ...] = ()

    def key(self, *parts: object) -> bytes:
        return digest(encode((self.version, *parts)))

    def read(self, key: bytes) -> Any:
        """None if there is no intact entry that can be trusted."""
        for folder in filter(None, (self.folder, *self.shared_folders)):
            with suppress(OSError), open(_path(folder, key), "rb", 0, opener=_open) as file:
                if _is_trusted(os.fstat(file.fileno()), is_shared=folder != self.folder):
                    data = memoryview(file.readall())
                    if digest(key, data[:-DIGEST_BYTES]) == data[-DIGEST_BYTES:]:
                        return decode(data[:-DIGEST_BYTES])
        return None

    def write(self, key: bytes, value: object) -> bool:
        """Return whether it was stored."""
        content = encode(value)
        data = content + digest(key, content)
        if len(data) > self.limit_bytes // 4:
            return False
        path = _path(self.folder, key)
        temporary = f"{path}.{os.urandom(6).hex()}{CACHE_SUFFIX}"
        try:
            self._create()
            self._make_room(_blocks(len(data)))
            with open(temporary, "xb", opener=_open) as file:
                file.write(data)
            os.replace(temporary, path)
        except OSError:
            with suppress(OSError):
                os.unlink(temporary)
            return False
        return True

    @contextmanager
    def claim(self, key: bytes) -> Iterator[None]:
        """Wait for any other process that is making this entry, as the ranks of one job would."""
        descriptor = self._lock(fcntl.LOCK_EX, 1 + int.from_bytes(key[:7], "little"))
        try:
            yield
        finally:
            if descriptor is not None:
                os.close(descriptor)

    def attend(self) -> bool:
        """Mark the cache as in use until this process ends. Return whether it can be written."""
        return self._lock(fcntl.LOCK_SH | fcntl.LOCK_NB, 0) is not None

    def wait_for_services(self) -> None:
        if (descriptor := self._lock(fcntl.LOCK_EX, 0)) is not None:
            os.close(descriptor)

    def _lock(self, mode: int, position: int) -> int | None:
        try:
            self._create()
            descriptor = _open(os.path.join(self.folder, _LOCKS), os.O_RDWR | os.O_CREAT)
        except OSError:
            return None
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.lockf(descriptor, mode, 1, position)
        return descriptor

    def _create(self) -> None:
        if not os.path.isdir(self.folder):
            os.makedirs(os.path.dirname(self.folder), 0o700, exist_ok=True)
            os.makedirs(self.folder, 0o700, exist_ok=True)
        if not _is_trusted(os.stat(self.folder), is_shared=False):
            raise PermissionError

    def _make_room(self, blocks: int) -> None:
        limit = self.limit_bytes // _BLOCK_BYTES
        with open(os.path.join(self.folder, _LEDGER), "ab", 0, opener=_open) as ledger:
            ledger.write(bytes(blocks))
            if ledger.tell() > limit:
                ledger.truncate(_evict(self.folder, limit * 3 // 4 - blocks) + blocks)


def _path(folder: str, key: bytes) -> str:
    return os.path.join(folder, key.hex() + CACHE_SUFFIX)


def _is_trusted(status: os.stat_result, is_shared: bool) -> bool:
    """Entries are code. Whoever names a shared cache has chosen to trust its owner."""
    if is_shared:
        return not status.st_mode & stat.S_IWOTH
    return status.st_uid in (0, os.geteuid()) and not status.st_mode & _OTHERS_WRITE


def _open(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK, 0o600)


def _blocks(size: int) -> int:
    return -(-size // _BLOCK_BYTES)


def _evict(folder: str, limit: int) -> int:
    """Keep the most recently used entries that fit in `limit` blocks. Return their blocks."""
    entries = []
    for name in os.listdir(folder):
        if name.endswith(CACHE_SUFFIX):
            with suppress(FileNotFoundError):  # Another process may be evicting too.
                status = os.stat(path := os.path.join(folder, name))
                entries.append((status.st_mtime_ns, _blocks(status.st_size), path))
    kept = 0
    for _, blocks, path in sorted(entries, reverse=True):
        if kept + blocks <= limit:
            kept += blocks
        else:
            with suppress(OSError):
                os.unlink(path)
    return kept
