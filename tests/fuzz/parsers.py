"""Damaged input for each parser that we wrote. The answer must be a result or that parser's error.

python -m tests.fuzz.parsers --seeds 0:5000 [binary options report printf]
"""

import argparse
import contextlib
import functools
import json
import random
import re
import resource
import sys
import traceback

from tests.driver.internals import format_call
from tests.support import ROOT
from tests.support.building import build, compile, read_binary
from weftcl import report
from weftcl.compiler import operations
from weftcl.compiler.errors import BuildError
from weftcl.compiler.llvm.processor import resolve
from weftcl.protocol.encoding import DIGEST_BYTES, digest
from weftcl.protocol.features import features_of
from weftcl.protocol.kernel import Variant
from weftcl.protocol.processor import host_target
from weftcl.protocol.program import Source
from weftcl.service import options
from weftcl.service.errors import InvalidBinary, InvalidOptions

FORMS = ("human", "raw", "json", "list", "raw-list", "json-list", "summary")
ODD_WORDS = [
    *(b"", b"-1", b"0", b"0x", b"1e999", b"nan", b"9" * 30, b"9" * 5000, b"1.", b"null", b"true"),
    *(b"[]", b"{}", b'""', b"[[1]]", b'"\\ud800"', b"n/a", b"<error>", b"(", b"\0", b"\xff"),
    *("²".encode(), "٣".encode(), b"\x1b[1m", b"\n", b"    "),
]


def mutate(rng, data, words=ODD_WORDS):
    """A few edits, of bytes, of whole words and of runs of lines."""
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        start = rng.randrange(len(data) + 1)
        end = start + rng.choice([0, 1, 1, 4, 60, 2000])
        kind = rng.randrange(5)
        if kind == 0:
            data = data[:start] + rng.randbytes(1) + data[start + 1 :]
        elif kind == 1:
            data = data[:start] + data[end:]
        elif kind == 2:
            place = rng.randrange(len(data) + 1)
            data = data[:place] + data[start:end] + data[place:]
        elif word := re.compile(rb'"[^"\n]*"|\w+' if kind == 3 else rb"\d+").search(data, start):
            data = data[: word.start()] + rng.choice(words) + data[word.end() :]
    return data


@functools.cache
def _stored_binary():
    source = """constant int table[] = {1, 2};
    kernel void k(global int *out, int n, local int *shared) { *out = table[n]; }"""
    return build(source).stored


def binary(rng):
    """The checksum is made right again, or the damage would get no further."""
    content = bytearray(_stored_binary()[:-DIGEST_BYTES])
    near = rng.choice([range(64), range(len(content)), range(len(content) - 300, len(content))])
    for _ in range(rng.choice([1, 1, 3])):
        content[rng.choice(near)] = rng.randrange(256)
    with contextlib.suppress(InvalidBinary, BuildError):
        build(read_binary(bytes(content) + digest(content)))


def build_options(rng):
    text = rb"""-D A=1 -DB="x y" -D'F(x)=#x' -UC -I "my files" -I. -Wall -w -cl-std=CL3.0 -x spir"""
    words = [*ODD_WORDS, b'"', b"'", b"\\", b"-D", b"@file", b"-o", b"=", b"-Wp,-MD"]
    with contextlib.suppress(InvalidOptions, BuildError):
        mutated = mutate(rng, text, words).replace(b"\0", b"").decode(errors="surrogateescape")
        compile("", mutated)


@functools.cache
def _pastes():
    texts = [path.read_bytes() for path in sorted(ROOT.glob("tests/report/samples/*.txt"))]
    reports = [report.parse(text) for text in texts]
    texts += [report.render(one, form).encode() for one in reports for form in FORMS[1:-1]]
    return texts + [json.dumps(report.to_json(one), indent=1).encode() for one in reports] * 2


def paste(rng):
    intact = rng.choice(_pastes())
    text = mutate(rng, intact)
    with contextlib.suppress(report.ReportError):
        report.diagnose(text, need="fp64,images,c=1.2,alloc=2GiB")
        parsed = report.parse(text)
        for form in FORMS:
            report.render(parsed, form)
        json.dumps(report.to_json(parsed))
        report.compare(parsed, parsed)


@functools.cache
def _target():
    return resolve(host_target())


def printf_format(rng):
    """Through the compiler, which reads the format to lay out the record, and then the driver."""
    pieces = [*"%%%%%-+ #0.19*$hlzLdiuxfacspn", "v2", "v4", "v16", "hl", "hh", "9" * 12]
    format = "".join(rng.choices(pieces, k=rng.randrange(14)))
    values = ["1", "2L", "3.f", "4.", '"text"', "(int2)(5)", "(float4)(6)", "(uchar16)(7)", "p"]
    arguments = ", ".join([f'"{format}"', *rng.choices(values, k=rng.randrange(4))])
    source = Source(f"kernel void k(global int *p) {{ printf({arguments}); }}".encode())
    try:
        parsed = options.for_compiler(["-w"])
        program, *_ = operations.translate(source, parsed, features_of(_target()), "executable")
        code = operations.generate(program.bitcode, False, program.kernels[0], _target(), Variant())
    except BuildError as error:
        assert "internal" not in str(error), error
        return
    for text, forms in code.printf_calls:
        record = [(rng.getrandbits(64),) * int(form) if form.isdigit() else b"s" for form in forms]
        format_call(text, record)


PARSERS = {"binary": binary, "options": build_options, "report": paste, "printf": printf_format}


def failures(name, seeds):
    """A line for each seed that ends in another exception. Caps this process's memory."""
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    found = []
    for seed in seeds:
        try:
            PARSERS[name](random.Random(seed))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            found.append(f"{name} {seed}: {place.filename}:{place.lineno}: {error!r:.200}")
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parsers", nargs="*", default=list(PARSERS), metavar="PARSER")
    parser.add_argument("--seeds", default="0:1000", metavar="FIRST:END")
    args = parser.parse_args()
    seeds = range(*map(int, args.seeds.split(":")))
    found = [line for name in args.parsers for line in failures(name, seeds)]
    print(*found, f"{len(found)} failures", sep="\n")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
