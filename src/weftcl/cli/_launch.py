"""The launch that `weftcl build` compiles for, so that it can show the code of a hot kernel."""

import argparse
import math

from weftcl.cli import CommandError
from weftcl.protocol import launch
from weftcl.protocol.kernel import Kernel, Size, Variant
from weftcl.protocol.program import general_variant


def add_options(parser: argparse.ArgumentParser) -> None:
    for name in ("global", "local"):
        parser.add_argument(
            f"--{name}-size",
            type=_size,
            metavar="X[,Y[,Z]]",
            help=f"specialize for this {name} size",
        )
    parser.add_argument(
        "--arg",
        type=_argument,
        action="append",
        default=[],
        metavar="NAME=N",
        help="specialize for this value of an integer argument",
    )


def variant_for(kernel: Kernel, args: argparse.Namespace) -> Variant:
    """Any of the options selects the variant for a hot launch, with no offset and no overlap."""
    variant = general_variant(kernel, args.width)
    size, local = args.global_size, args.local_size
    if not (size or local or args.arg):
        return variant
    if local and math.prod(local) > launch.MAX_GROUP_ITEMS:
        raise CommandError(f"a work-group can have {launch.MAX_GROUP_ITEMS} work-items at most")
    if size and local and any(whole % part for whole, part in zip(size, local, strict=True)):
        raise CommandError("the local size must divide the global size")
    values = dict(args.arg)
    return variant._replace(
        large=bool(size and max(size) >= launch.SMALL_LIMIT),
        global_size=size,
        local_size=local,
        zero_offset=True,
        disjoint=True,
        integers=tuple(
            (index, values[each.name] % (1 << 8 * each.size))
            for index, each in enumerate(kernel.arguments)
            if each.is_integer and each.name in values
        ),
        effort="most",
    )


def check_names(kernels: list[Kernel], args: argparse.Namespace) -> None:
    known = {each.name for kernel in kernels for each in kernel.arguments if each.is_integer}
    for name, _ in args.arg:
        if name not in known:
            listed = ", ".join(sorted(known)) or "none"
            raise CommandError(f"there is no integer argument {name!r}; there are: {listed}")


def _size(text: str) -> Size:
    words = text.split(",")
    if len(words) > 3 or not all(word.isdecimal() and 0 < int(word) < 2**63 for word in words):
        raise argparse.ArgumentTypeError(f"{text!r} is not one to three positive numbers")
    x, y, z = (*map(int, words), 1, 1)[:3]
    return x, y, z


def _argument(text: str) -> tuple[str, int]:
    name, _, value = text.partition("=")
    try:
        return name, int(value, 0)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=N with a whole number") from None
