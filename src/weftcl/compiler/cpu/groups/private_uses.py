"""Follow the address of a private variable to all of its accesses, also into other functions.

If they are all in sight, the lanes' copies of the variable can be interleaved word by word.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from weftcl.compiler.analysis.affine import trailing_zeros
from weftcl.compiler.analysis.alignment import low_zeros
from weftcl.compiler.cpu.vectorize.scalarize import access_piece
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.types import (
    GENERIC,
    PRIVATE,
    FloatType,
    IntType,
    PointerType,
    VectorType,
    space_of,
)
from weftcl.compiler.ir.values import Function, Instruction, Value, is_undefined
from weftcl.compiler.lower.expand_block_moves import is_block_move, moved_word
from weftcl.protocol.tuples import NamedTuple

_DERIVATIONS = ("gep", "addrspacecast", "phi", "select", "freeze")
_MOST_ZEROS = 4
_WIDEST_WORD = 1 << _MOST_ZEROS


class Uses(NamedTuple):
    """Of the memory behind a variable's address or a parameter."""

    pointers: set[Value]
    """That one, and those that its function derives from it."""
    sizes: Counter[int]
    """How many accesses have each."""
    widest_word: int = _WIDEST_WORD
    """With this or less, each access is whole words or inside one word."""
    alignment: int = 1
    """The accesses are as aligned as their types promise if the first pointer is this aligned."""
    passed_alignment: int = _WIDEST_WORD
    """The same for the pointers that are passed on. A function must get the start of a word."""

    @property
    def word(self) -> int:
        """The commonest size of access, or less. It is 0 if none will do."""
        word = min(self.widest_word, self.sizes.most_common(1)[0][0] if self.sizes else 4)
        return word if word <= self.passed_alignment else 0


ParameterUses = Mapping[str, list[Uses | None]]
"""By function, for each of its pointers in turn. None for one that escapes."""


def find_parameter_uses(callees: list[Function]) -> ParameterUses:
    """Each function comes after those that it calls."""
    found: dict[str, list[Uses | None]] = {}
    for function in callees:
        pointers = pointers_among(function.parameters)
        private = [each for each in pointers if space_of(each.type) in (PRIVATE, GENERIC)]
        users = function.users() if private else {}
        found[function.name] = [
            find_uses(each, users, found) if each in private else None for each in pointers
        ]
    return found


def pointers_among(values: Sequence[Value]) -> list[Value]:
    """Unlike their places among all arguments, their order outlasts `scalarize`."""
    return [value for value in values if isinstance(value.type, PointerType)]


def find_uses(
    root: Value, users: Mapping[Value, list[Instruction]], parameters: ParameterUses
) -> Uses | None:
    """None if the address escapes, or a cast from bytes may break the alignment of a type."""
    pointers = derived_pointers(root, users)
    if any(choice not in pointers for pointer in pointers for choice in _merged(pointer)):
        return None
    sizes, widest, alignment, passed = Counter[int](), _WIDEST_WORD, 1, _WIDEST_WORD
    for pointer, zeros in _offset_zeros(pointers).items():
        for user in (user for user in users[pointer] if user not in pointers):
            for inner in _uses_by(user, pointer, parameters):
                if not inner or inner.alignment > 1 << zeros:
                    return None
                sizes.update(inner.sizes)
                widest, alignment = min(widest, inner.widest_word), max(alignment, inner.alignment)
                if user.flags == ops.WIDENABLE:
                    passed = min(passed, inner.passed_alignment, 1 << zeros)
    return Uses(set(pointers), sizes, widest, alignment, passed)


def derived_pointers(root: Value, users: Mapping[Value, list[Instruction]]) -> dict[Value, None]:
    """In a fixed order, on which the choice between equally common sizes depends."""
    pointers, pending = {root: None}, [root]
    while pending:
        for user in users[pending.pop()]:
            if user.op in _DERIVATIONS and user not in pointers:
                pointers[user] = None
                pending.append(user)
    return pointers


def _merged(pointer: Value) -> list[Value]:
    if not isinstance(pointer, Instruction) or pointer.op not in ("phi", "select"):
        return []
    choices = pointer.operands[1:] if pointer.op == "select" else pointer.operands
    return [choice for choice in choices if not is_undefined(choice)]


def _uses_by(user: Instruction, pointer: Value, parameters: ParameterUses) -> Iterator[Uses | None]:
    if user.flags == ops.WIDENABLE and user.detail in parameters:
        pairs = zip(pointers_among(user.operands), parameters[user.detail], strict=True)
        yield from (uses for argument, uses in pairs if argument is pointer)
    elif is_block_move(user):
        size = moved_word(user).size
        yield Uses(set(), Counter([size]), alignment=size)
    elif ops.is_plain_access(user) and ops.accessed_value(user) is not pointer:
        yield _uses_by_access(user)
    else:
        yield None


def _uses_by_access(access: Instruction) -> Uses | None:
    type = ops.accessed_value(access).type
    if isinstance(type, VectorType) and type.scalar.bits % 8 == 0:
        type = access_piece(access)
    is_scalar = isinstance(type, IntType | FloatType | PointerType)
    if not is_scalar or (type.bits != 8 * type.size and type.size > 1):
        return None
    widest = access.align if access.align < type.size else _WIDEST_WORD
    return Uses(set(), Counter([type.size]), widest, min(access.align, type.size))


def _offset_zeros(pointers: Collection[Value]) -> dict[Value, int]:
    """The low bits of each pointer's distance from the first that are certain to be zero."""
    zeros, users = dict.fromkeys(pointers, _MOST_ZEROS), defaultdict[Value, list[Value]](list)
    for pointer in (each for each in pointers if isinstance(each, Instruction)):
        if pointer.op == "gep" and pointer.numbers[0]:
            step = low_zeros(pointer.operands[1], {}) + trailing_zeros(pointer.numbers[0])
            zeros[pointer] = min(step, _MOST_ZEROS)
        for operand in pointer.operands:
            users[operand].append(pointer)
    pending = list(pointers)
    while pending:
        source = pending.pop()
        for user in (user for user in users[source] if zeros[user] > zeros[source]):
            zeros[user] = zeros[source]
            pending.append(user)
    return zeros
