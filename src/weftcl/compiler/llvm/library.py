"""Link the built-in library as text, one function at a time.

LLVM's own linker pays for every function of a file, used or not, and the library has 15,000.
"""

import functools
import re
from collections.abc import Iterable, Mapping

from weftcl.compiler import builtins
from weftcl.compiler.llvm import optimizer
from weftcl.compiler.llvm.pattern import Pattern
from weftcl.compiler.llvm.retarget import NEUTRAL_TRIPLE, strip_spir

_SYMBOL = Pattern(r"@([\w.]+)")
_DECLARATION = Pattern(r"\ndeclare [^@\n]*@(\w+)\(.*")
_DEFINED = Pattern(r"\n(?:define [^@\n]*)?@([\w.]+)")

_ENTITY = Pattern(r"\n(define .*\n(?:.+\n|\n)*?\}|declare .*|@.*)")
_INTERNAL = Pattern(r"\n(?:define internal [^@\n]*@([\w.]+)|@([\w.]+) = (?:internal|private) )")
_NUMBERED = Pattern(r"\n(?:attributes )?([#!]\d+|%[\w.]+) = (?:type |distinct )?(.*)")
_STRUCT = Pattern(r"%(?:struct|union)\.[\w.]+")
_GROUP = Pattern(r"#\d+")
_OPTIONAL = Pattern(r" +; preds = .*|, !llvm\.loop !\d+|(?<= )(?:dso_local|internal|private) ")
_STRING_ATTRIBUTE = Pattern(r' "[^"]*"(?:="[^"]*")?')


def link_builtins(text: str, primitives: Mapping[str, str] = {}) -> str:
    """Add the library's definitions of the functions that a module declares.

    `primitives` has those of the functions that the library leaves to its user.
    """
    defined = set(_DEFINED.findall(text))
    declared = sorted(set(_DECLARATION.findall(text)))
    wanted = (symbol for symbol in declared if symbol in primitives or builtins.defines(symbol))
    found = _closure(wanted, defined, primitives)
    text = _DECLARATION.sub(lambda line: "" if line[1] in found else line[0], text)
    return "\n".join([text, *map(_internal, _callees_first(found)), ""])


def exported_builtins(*symbols: str) -> str:
    """Definitions that stay, for functions that only LLVM's code generator will call."""
    return "\n".join(["", *_closure(symbols, set(), {}).values(), ""])


def _closure(
    symbols: Iterable[str], known: set[str], primitives: Mapping[str, str]
) -> dict[str, str]:
    found: dict[str, str] = {}
    pending = list(symbols)
    while pending:
        symbol = pending.pop()
        if symbol in primitives:
            found[symbol] = primitives[symbol]
        elif symbol not in found and symbol not in known and not symbol.startswith("llvm."):
            found[symbol] = builtins.entry(symbol)
            pending += _SYMBOL.findall(found[symbol])
    return found


def _callees_first(entities: Mapping[str, str]) -> list[str]:
    """LLVM inlines in the order of the module, and drops what constants make dead as it copies.

    With callers first, each of a kernel's image reads would keep the branches for all samplers.
    """

    @functools.cache
    def height(symbol: str) -> int:
        used = set(_SYMBOL.findall(entities[symbol])) & entities.keys() - {symbol}
        return 1 + max(map(height, used), default=0)

    return [entities[symbol] for symbol in sorted(entities, key=height)]


def _internal(entity: str) -> str:
    if entity.startswith("@"):
        return entity.replace(" = ", " = internal ", 1)
    return entity.replace("define ", "define internal ", 1)


def take_apart(text: str, part: str) -> dict[str, str]:
    """Each symbol of one of the library's files, as text that refers to nothing but symbols.

    The names of static functions get `part` as a suffix, since other files may use them too.
    """
    text = optimizer.run_passes(strip_spir(text), NEUTRAL_TRIPLE, "function(sroa,instsimplify,dce)")
    static = {function or variable for function, variable in _INTERNAL.findall(text)}
    numbered = dict(_NUMBERED.findall(text))

    def spell_out(struct: re.Match[str]) -> str:
        return _STRUCT.sub(spell_out, numbered[struct[0]])

    entities = {}
    for entity in _ENTITY.findall(text):
        entity = _STRUCT.sub(spell_out, _OPTIONAL.sub("", entity))
        entity = _GROUP.sub(lambda n: _STRING_ATTRIBUTE.sub("", numbered[n[0]][1:-2]), entity)
        entity = _SYMBOL.sub(lambda use: f"{use[0]}.{part}" if use[1] in static else use[0], entity)
        entities[_SYMBOL.findall(entity)[0]] = entity
    return {symbol: text for symbol, text in entities.items() if not symbol.startswith("llvm.")}
