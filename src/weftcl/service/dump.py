"""Save the programs that an application builds, for `weftcl run --dump`.

Each is a source file, with a shell script that gives it and its options to `weftcl build`.
"""

import os
import re
import shlex
from contextlib import suppress
from pathlib import Path

from weftcl.protocol.messages import Build
from weftcl.service import options
from weftcl.service.errors import InvalidOptions

_KERNEL = re.compile(
    rb"(?:kernel\b[^;{]{0,300}?\bvoid|void\s+_*kernel)\s+"
    rb"(?:__attribute__[^;{]{0,300}?\)\)\s+)?(?!__attribute__)(\w{1,60})\s*\("
)


def dump(request: Build, folder: str) -> None:
    """A folder that cannot be written does not stop the build."""
    step = request.step
    first_kernel = _KERNEL.search(step.text)
    name = f"{first_kernel[1].decode() if first_kernel else 'program'}-{request.key[:4].hex()}"
    stem = Path(folder, name)
    with suppress(OSError):
        stem.parent.mkdir(parents=True, exist_ok=True)
        if step.operation == "read_il":
            stem.with_suffix(".spv").write_bytes(step.inputs[0])
        elif step.text:
            stem.with_suffix(".cl").write_bytes(step.text)
            script = stem.with_suffix(".sh")
            script.write_bytes(os.fsencode(_script(request, name)))
            script.chmod(script.stat().st_mode | 0o100)
            for header in reversed(step.headers):
                inside = os.path.normpath("/" + os.fsdecode(header.name)).lstrip("/")
                path = stem.with_suffix(".include") / inside
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(header.text)


def _script(request: Build, name: str) -> str:
    here = '"$(dirname "$0")"'
    headers = [f"-I{here}/{name}.include"] if request.step.headers else []
    words = ["exec weftcl build", f"{here}/{name}.cl", *headers, *map(shlex.quote, _words(request))]
    return f'#!/bin/sh\n{" ".join(words)} "$@"\n'


def _words(request: Build) -> list[str]:
    """The options, with include folders that hold wherever the script is run."""
    text, working = os.fsdecode(request.step.options), os.fsdecode(request.working_folder)
    try:
        rest = iter(list(options.split(text)))
    except InvalidOptions:
        return [text]
    words = [
        "-I" + os.path.join(working, word[2:] or next(rest, "")) if word[:2] == "-I" else word
        for word in rest
    ]
    return [*words, f"-I{working or '.'}"]
