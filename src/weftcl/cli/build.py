"""`weftcl build`. The compiler runs in this process, with no cache, so that it can be watched."""

import argparse
import os
import sys
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from weftcl.cli import CommandError, _launch
from weftcl.cli._terminal import progress
from weftcl.compiler import operations
from weftcl.compiler.errors import BuildError
from weftcl.compiler.llvm.processor import resolve
from weftcl.compiler.pipeline import PassRunner
from weftcl.protocol.features import MAX_SOURCE_BYTES, features_of
from weftcl.protocol.kernel import Kernel, Target
from weftcl.protocol.processor import host_target
from weftcl.protocol.program import Options, Program, Source
from weftcl.protocol.spirv import is_spirv
from weftcl.service import options
from weftcl.service.errors import InvalidOptions

_WIDTHS = (1, 2, 4, 8, 16, 32)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s FILE [options] [OpenCL build options]"
    parser.allow_abbrev = False
    parser.add_argument("file", metavar="FILE", help="OpenCL C or SPIR-V, or - for standard input")
    for letter, metavar, meaning in (
        ("D", "NAME[=VALUE]", "define a macro"),
        ("U", "NAME", "undefine a macro"),
        ("I", "DIR", "look for included files here"),
    ):
        parser.add_argument(
            f"-{letter}",
            dest="preprocessor",
            action="append",
            default=[],
            type=f"-{letter}".__add__,
            metavar=metavar,
            help=meaning,
        )
    parser.add_argument("--kernel", metavar="NAME", help="compile only this kernel")
    parser.add_argument("--cpu", metavar="NAME", help="compile for this processor, by LLVM's name")
    parser.add_argument("--width", type=int, choices=_WIDTHS, help="force the number of lanes")
    parser.add_argument(
        "--show",
        metavar="STAGE",
        action="append",
        default=[],
        help="print the IR after a pass, the `assembly`, `all` of these, or the list of `stages`",
    )
    parser.add_argument(
        "--skip", metavar="PASS", action="append", default=[], help="leave an optimization out"
    )
    parser.add_argument("--time", action="store_true", help="print the time of each pass")
    _launch.add_options(parser)
    parser.set_defaults(other_options=[])
    parser.epilog = (
        "examples:\n"
        "  weftcl build blur.cl -D RADIUS=3 -cl-std=CL3.0\n"
        "  weftcl build blur.cl --global-size 1024,1024 --local-size 16,16 --time\n"
        "  weftcl build blur.cl --kernel blur --show assembly"
    )


def run(args: argparse.Namespace) -> int:
    source = _read(args.file)
    folder = os.path.dirname(args.file) or "."
    try:
        parsed = options.for_compiler([f"-I{folder}", *args.preprocessor, *args.other_options])
    except InvalidOptions as error:
        raise CommandError(str(error).removeprefix("error: ")) from None
    try:
        _compile(source, parsed, args)
    except BuildError as error:
        print(str(error).rstrip("\n"), file=sys.stderr)
        return 1
    return 0


def _read(name: str) -> Source:
    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as file:
            text = file.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise CommandError(f"cannot read {name}: {error.strerror}") from None
    if len(text) > MAX_SOURCE_BYTES:
        raise CommandError(f"{name} is larger than the limit of {MAX_SOURCE_BYTES} bytes")
    if text.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        text = text.decode("utf-16", errors="replace").encode()
    return Source(text, name="<stdin>" if name == "-" else name)


def _compile(source: Source, parsed: Options, args: argparse.Namespace) -> None:
    host = host_target()
    target = resolve(Target(host.triple, args.cpu) if args.cpu else host)
    with progress(f"translating {source.name}"):
        program, log, _ = _build(source, parsed, target)
    print(log, end="", file=sys.stderr)
    kernels = list(_chosen(program, args.kernel, source.name))
    _launch.check_names(kernels, args)
    for kernel in kernels:
        stages = _generate(program, kernel, target, args)
        known = (*stages, "all", "stages")
        if unknown := [name for name in (*args.show, *args.skip) if name not in known]:
            raise CommandError(f"there is no stage {unknown[0]!r}; there are: {', '.join(stages)}")
        if "stages" in args.show:
            print("Stages:", ", ".join(stages))


def _build(source: Source, parsed: Options, target: Target) -> operations.Result:
    if is_spirv(source.text) or source.name.endswith(".spv"):
        module = operations.import_spirv(source.text)[0].bitcode
        return operations.link([module], "executable", parsed.denormals_are_zero)
    return operations.translate(source, parsed, features_of(target), "executable")


def _chosen(program: Program, name: str | None, file: str) -> Iterator[Kernel]:
    names = [kernel.name for kernel in program.kernels]
    if name is not None and name not in names:
        raise CommandError(f"{file} has no kernel {name!r}; it has: {', '.join(names) or 'none'}")
    if not names:
        print(f"{file} has no kernel")
    return (kernel for kernel in program.kernels if name in (None, kernel.name))


def _generate(
    program: Program, kernel: Kernel, target: Target, args: argparse.Namespace
) -> list[str]:
    """Print the stages that were asked for, then the remarks. Return the names of all stages."""
    shown: dict[str, None] = {}

    def observe(stage: str, text: str) -> None:
        shown[stage] = None
        if stage in args.show or "all" in args.show:
            print(f"; {kernel.name}: {stage}\n{text}")

    passes = PassRunner(observe if args.show else None, skipped=args.skip)
    variant = _launch.variant_for(kernel, args)
    with nullcontext() if args.show else progress(f"compiling {kernel.name}"):
        module = program.bitcode, program.denormals_are_zero
        code = operations.generate(*module, kernel, target, variant, passes)
    print(code.remarks.rstrip("\n"), flush=True)
    if args.time:
        for name, seconds in passes.seconds.items():
            print(f"{1000 * seconds:9.1f} ms  {name}")
    for name in args.show:
        if name in passes.seconds and name not in shown:
            print(f"; {kernel.name}: {name} has nothing to show")
    return list(dict.fromkeys([*passes.seconds, *shown]))
