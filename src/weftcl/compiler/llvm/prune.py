"""Cut from a module the functions that its kernels never reach, and their metadata.

Programs include large libraries of their own and use little of them. Only the text that stays is
searched, since a regular expression takes a second over a module of 20 MB.
"""

import re
from collections.abc import Mapping

from weftcl.compiler.llvm.outline import SYMBOL, unescape

_SYMBOL = re.compile(SYMBOL)
_NODE = re.compile(r"!\d+")


def prune(text: str, only_kernel: str | None = None) -> str:
    code, first_node, other_nodes = text.partition("\n!0 = ")  # LLVM prints the nodes last.
    preamble, *pieces = code.split("\ndefine ")
    functions, between, roots = {}, [], _SYMBOL.findall(preamble)
    for piece in pieces:
        definition, _, following = piece.partition("\n}\n")
        name = _SYMBOL.search(definition)
        assert name is not None
        functions[name[0]] = definition
        between.append(following)
        is_kernel = "spir_kernel " in definition[: name.start()]
        if is_kernel and only_kernel in (None, unescape(name[0][1:])):
            roots.append(name[0])
    needed = _closure(roots, functions, _SYMBOL)
    if len(needed) == len(functions):
        return text

    kept = (f"\ndefine {body}\n}}\n" for name, body in functions.items() if name in needed)
    code = "".join([preamble, *kept, *between])
    nodes = dict(line.split(" = ", 1) for line in (first_node + other_nodes).splitlines() if line)
    used = _closure(["!0", *_NODE.findall(code)], nodes, _NODE)
    return "".join([code, *(f"\n{n} = {node}" for n, node in nodes.items() if n in used), "\n"])


def _closure(roots: list[str], texts: Mapping[str, str], reference: re.Pattern[str]) -> set[str]:
    """The names of the texts that the roots lead to."""
    found: set[str] = set()
    while fresh := {name for name in roots if name in texts} - found:
        found |= fresh
        roots = reference.findall(" ".join(texts[name] for name in fresh))
    return found
