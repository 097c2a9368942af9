"""The disk cache: one file for each key. A cache that fails in any way only costs time.

A file is its body, its description, the body's length, and a digest of the key and all of these.
The body comes first so that the file of a kernel is also a shared object, which the dynamic
loader, `perf` and `gdb` can read in place.
"""

import os
import stat
from _thread import get_ident
from typing import Any, NamedTuple

from weftcl.driver.building import settings
from weftcl.driver.identity import driver_version
from weftcl.protocol.encoding import DIGEST_BYTES, decode, digest, encode

_LAYOUT = "v1"
_SUFFIX = ".weft"
_LENGTH_BYTES = 8
# The ledger grows by a byte for each block stored. Appending needs no lock, and its length tells
# when the cache is full without listing it.
_LEDGER = "ledger"
_BLOCK_BYTES = 4096
_OTHERS_WRITE = stat.S_IWGRP | stat.S_IWOTH


class Entry(NamedTuple):
    body: bytes
    description: Any
    path: str


def key(*parts: object) -> bytes:
    return digest(encode((driver_version(), *parts)))


def folder() -> str | None:
    """Where entries go, or None if the cache is switched off or the user has no home."""
    if not settings.cache_bytes():
        return None
    if chosen := os.environ.get("WEFTCL_CACHE_DIR"):
        return os.path.join(chosen, _LAYOUT)
    for name, below in (("XDG_CACHE_HOME", ""), ("HOME", ".cache")):
        if (base := os.environ.get(name, "")).startswith("/"):
            return os.path.join(base, below, "weftcl", _LAYOUT)
    return None


def read(key: bytes) -> Entry | None:
    root = folder()
    if root is None:
        return None
    path = os.path.join(root, key.hex() + _SUFFIX)
    try:
        if not _is_private(os.stat(root)):
            return None
        with open(path, "rb", buffering=0) as file:
            if not _is_private(os.fstat(file.fileno())):
                return None
            data = file.readall()
    except OSError:
        return None
    content, checksum = data[:-DIGEST_BYTES], data[-DIGEST_BYTES:]
    if digest(key, content) != checksum:
        return None
    _mark_used(path)
    length = int.from_bytes(content[-_LENGTH_BYTES:], "little")
    return Entry(content[:length], decode(content[length:-_LENGTH_BYTES]), path)


def write(key: bytes, body: bytes, description: object) -> str | None:
    """Return the entry's path, or None if it was not stored."""
    root = folder()
    content = body + encode(description) + len(body).to_bytes(_LENGTH_BYTES, "little")
    data = content + digest(key, content)
    if root is None or len(data) > settings.cache_bytes() // 4:
        return None
    path = os.path.join(root, key.hex() + _SUFFIX)
    temporary = f"{path}.{os.getpid()}.{get_ident()}{_SUFFIX}"
    try:
        os.makedirs(os.path.dirname(root), 0o700, exist_ok=True)
        os.makedirs(root, 0o700, exist_ok=True)
        if not _is_private(os.stat(root)):
            return None
        _make_room(root, _blocks(len(data)))
        with open(temporary, "xb", opener=_open_private) as file:
            file.write(data)
        os.replace(temporary, path)
    except OSError:
        _remove(temporary)
        return None
    return path


def is_safe_to_open(path: str) -> bool:
    """Whether no other user can put something else at `path` once we have checked it."""
    path = os.path.abspath(path)
    try:
        return all(map(_is_safe_folder, _ancestors(path) | _ancestors(os.path.realpath(path))))
    except OSError:
        return False


def _ancestors(path: str) -> set[str]:
    return {path[:end] or "/" for end, character in enumerate(path) if character == "/"}


def _is_safe_folder(path: str) -> bool:
    status = os.lstat(path)
    guarded = not status.st_mode & _OTHERS_WRITE or status.st_mode & stat.S_ISVTX
    return status.st_uid in (0, os.geteuid()) and bool(guarded or stat.S_ISLNK(status.st_mode))


def _is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & _OTHERS_WRITE


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o600)


def _blocks(size: int) -> int:
    return -(-size // _BLOCK_BYTES)


def _make_room(root: str, blocks: int) -> None:
    limit = settings.cache_bytes() // _BLOCK_BYTES
    with open(os.path.join(root, _LEDGER), "ab", buffering=0, opener=_open_private) as ledger:
        ledger.write(bytes(blocks))
        if ledger.tell() > limit:
            ledger.truncate(_evict(root, limit * 3 // 4 - blocks) + blocks)


def _evict(root: str, limit: int) -> int:
    """Keep the most recently used entries that fit in `limit` blocks. Return their blocks."""
    entries = []
    for name in os.listdir(root):
        if name.endswith(_SUFFIX):
            try:
                status = os.stat(path := os.path.join(root, name))
            except FileNotFoundError:  # Another process is evicting too.
                continue
            entries.append((status.st_mtime_ns, _blocks(status.st_size), path))
    kept = 0
    for _, blocks, path in sorted(entries, reverse=True):
        if kept + blocks > limit:
            _remove(path)
        else:
            kept += blocks
    return kept


def _mark_used(path: str) -> None:
    try:
        os.utime(path)
    except OSError:  # A read-only cache still serves.
        return


def _remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        return
