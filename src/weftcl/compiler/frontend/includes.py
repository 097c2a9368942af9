"""Give clang embedded headers, and tell the cache which files a translation depends on."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress

from weftcl.compiler.builtins import SOURCES
from weftcl.compiler.llvm import toolchain
from weftcl.protocol.encoding import digest, encode, file_state
from weftcl.protocol.program import FileStates, Options, Source

# These depend on the time, or on files that clang does not list.
_UNREPEATABLE = (b"__DATE__", b"__TIME__", b"__TIMESTAMP__", b"__has_include", b"__has_embed")
_EMBED = rb"#[ \t]*embed\b"


def embed(headers: Sequence[tuple[str, bytes]], stack: ExitStack) -> list[str]:
    """Arguments that lay the headers over the working folder. No name can reach a real file."""
    if not headers:
        return []
    import json

    first_of_each = {os.path.abspath(name): text for name, text in reversed(headers)}
    files = [
        {
            "type": "file",
            "name": path,
            "external-contents": stack.enter_context(toolchain.memory_file(text)),
        }
        for path, text in first_of_each.items()
    ]
    overlay = {"version": 0, "use-external-names": False, "roots": files}
    content = os.fsencode(json.dumps(overlay, ensure_ascii=False))
    return ["-ivfsoverlay", stack.enter_context(toolchain.memory_file(content))]


def read_listing(path: str) -> set[str]:
    """The program's own files among those that `-header-include-file` wrote down."""
    with open(path, "rb") as listing:
        lines = listing.read().splitlines()
    paths = {os.fsdecode(re.sub(rb"\\(.)", rb"\1", line)) for line in lines}
    return {path for path in paths if os.path.dirname(path) != SOURCES}


def contents(source: Source, included: set[str]) -> Iterator[bytes]:
    """Of the embedded headers, and of the included files that are still there."""
    yield from (text for _, text in source.headers)
    for path in filter(os.path.isfile, included):
        with suppress(OSError), open(path, "rb") as file:
            yield file.read()


def states(source: Source, options: Options, included: set[str], since: int) -> FileStates | None:
    """The state of each included file, and of each place where a new file could hide one.

    None if the result must not be cached, as when a file has changed `since` clang was started.
    """
    if _is_unrepeatable(encode((source, options))):
        return None
    embedded = {os.path.abspath(name) for name, _ in source.headers}
    found: dict[str, bytes | None] = {}
    for path in included:
        if os.path.abspath(path) not in embedded:
            content = _read_unchanged(path, since)
            if content is None or _is_unrepeatable(content):
                return None
            found[path] = digest(content)
    folders = {".", *options.include_folders, *map(os.path.dirname, included)}
    names = {
        path.removeprefix(prefix)
        for prefix in (os.path.join(folder, "") for folder in folders)
        for path in found
        if path.startswith(prefix)
    }
    for path in {os.path.join(folder, name) for folder in folders for name in names} - set(found):
        found[path] = file_state(path)
    return tuple(sorted(found.items()))


def _is_unrepeatable(text: bytes) -> bool:
    embeds = b"embed" in text and re.search(_EMBED, text)
    return bool(embeds) or any(word in text for word in _UNREPEATABLE)


def _read_unchanged(path: str, since: int) -> bytes | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        content = file.read()
        return content if os.fstat(file.fileno()).st_ctime_ns < since else None
