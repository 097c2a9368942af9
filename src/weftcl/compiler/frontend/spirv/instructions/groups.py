"""The collectives of work-groups and sub-groups."""

import functools

from weftcl.compiler.frontend.spirv.binary import Malformed
from weftcl.compiler.frontend.spirv.body import Body, Handler, Operation
from weftcl.compiler.frontend.spirv.instructions.atomics import group_of
from weftcl.compiler.frontend.spirv.types import (
    EVENT,
    I32,
    I64,
    VOID,
    Value,
    integer,
    pointer,
    vector,
)
from weftcl.compiler.ir.types import GENERIC

_FORMS = ("reduce", "scan_inclusive", "scan_exclusive", "clustered_reduce")
_SUMS = {
    **{f"{kind}Add": "add" for kind in "IF"},
    **{f"{kind}{name}": name.lower() for kind in "FUS" for name in ("Min", "Max")},
}
_PRODUCTS_AND_BITS = {
    **{f"{kind}Mul": "mul" for kind in "IF"},
    **{f"Bitwise{name}": name.lower() for name in ("And", "Or", "Xor")},
    **{f"Logical{name}": f"logical_{name.lower()}" for name in ("And", "Or", "Xor")},
}
_VOTES = {
    "GroupAll": "all",
    "GroupAny": "any",
    "GroupNonUniformAll": "non_uniform_all",
    "GroupNonUniformAny": "non_uniform_any",
    "GroupNonUniformElect": "elect",
}
_MOVES = {
    "GroupNonUniformBroadcast": "non_uniform_broadcast",
    "GroupNonUniformBroadcastFirst": "broadcast_first",
    "GroupNonUniformShuffle": "shuffle",
    "GroupNonUniformShuffleXor": "shuffle_xor",
    "GroupNonUniformShuffleUp": "shuffle_up",
    "GroupNonUniformShuffleDown": "shuffle_down",
    "GroupNonUniformRotateKHR": "rotate",
}
_BALLOT_QUERIES = {
    "GroupNonUniformInverseBallot": "inverse_ballot",
    "GroupNonUniformBallotBitExtract": "ballot_bit_extract",
    "GroupNonUniformBallotFindLSB": "ballot_find_lsb",
    "GroupNonUniformBallotFindMSB": "ballot_find_msb",
}
_BIT_COUNTS = ("ballot_bit_count", "ballot_inclusive_scan", "ballot_exclusive_scan")
_INTEL_SHUFFLES = {
    f"SubgroupShuffle{name}INTEL": "_".join(["intel_sub_group_shuffle", *name.lower().split()])
    for name in ("", "Down", "Up", "Xor")
}
_BLOCK_SUFFIXES = {8: "uc", 16: "us", 32: "ui", 64: "ul"}


def _scoped(body: Body, operation: Operation) -> tuple[str, list[int]]:
    """The group, and the operands behind its scope."""
    group = group_of(body, operation.operands[0])
    if "NonUniform" in operation.name and group != "sub_group":
        raise Malformed("OpenCL has it only for sub-groups")
    return group, operation.operands[1:]


def _reduce(body: Body, operation: Operation) -> Value:
    group, (form, *operands) = _scoped(body, operation)
    value, *cluster = body.values(operands)
    kind = operation.name.removeprefix("Group").removeprefix("NonUniform").removesuffix("KHR")
    name = f"{_FORMS[form]}_{(_SUMS | _PRODUCTS_AND_BITS)[kind]}"
    is_uniform = "NonUniform" not in operation.name and (kind in _SUMS or group == "work_group")
    name = f"{group}_{name}" if is_uniform or cluster else f"{group}_non_uniform_{name}"
    sizes = [body.resize(size, I32) for size in cluster]
    signs = "uu" if kind[0] == "U" else "su"
    return body.as_numbers(lambda x: body.builtin(name, x.type, x, *sizes, signs=signs), value)


def _vote(body: Body, operation: Operation) -> Value:
    group, operands = _scoped(body, operation)
    votes = (body.resize(vote, I32) for vote in body.values(operands))
    return body.truth(body.builtin(f"{group}_{_VOTES[operation.name]}", I32, *votes, signs="s"))


def _all_equal(body: Body, operation: Operation) -> Value:
    value = body.value(_scoped(body, operation)[1][0])
    parts = (body.resize(x, I32) if x.type.kind == "bool" else x for x in body.elements(value))
    votes = [body.builtin("sub_group_non_uniform_all_equal", I32, part) for part in parts]
    return body.truth(functools.reduce(functools.partial(body.binary, "and"), votes))


def _broadcast(body: Body, operation: Operation) -> Value:
    group, operands = _scoped(body, operation)
    value, source = body.values(operands)
    ids = [body.resize(id, I64 if group == "work_group" else I32) for id in body.elements(source)]
    return body.as_numbers(lambda x: body.builtin(f"{group}_broadcast", x.type, x, *ids), value)


def _move(body: Body, operation: Operation) -> Value:
    value, *others = body.values(_scoped(body, operation)[1])
    numbers, name = [body.resize(other, I32) for other in others], _MOVES[operation.name]
    signs = "usu" if name == "rotate" else "u"
    name = f"sub_group_clustered_{name}" if len(numbers) > 1 else f"sub_group_{name}"
    return body.as_numbers(lambda x: body.builtin(name, x.type, x, *numbers, signs=signs), value)


def _ballot(body: Body, operation: Operation) -> Value:
    vote = body.resize(body.value(_scoped(body, operation)[1][0]), I32)
    return body.builtin("sub_group_ballot", vector(I32, 4), vote, signs="s")


def _query_ballot(body: Body, operation: Operation) -> Value:
    operands = _scoped(body, operation)[1]
    name = _BALLOT_QUERIES.get(operation.name) or _BIT_COUNTS[operands.pop(0)]
    ballot, *lanes = body.values(operands)
    answer = body.builtin(f"sub_group_{name}", I32, ballot, *(body.resize(n, I32) for n in lanes))
    return body.resize(answer, operation.type)


def _intel_shuffle(body: Body, operation: Operation) -> Value:
    *values, index = body.values(operation.operands)
    name, lane = _INTEL_SHUFFLES[operation.name], body.resize(index, I32)
    return body.as_numbers(lambda *x: body.builtin(name, x[0].type, *x, lane), *values)


def _block(body: Body, operation: Operation) -> Value | None:
    """The place is a pointer, or an image and its coordinates."""
    place = body.values(operation.operands)
    data = [place.pop()] if "Write" in operation.name else []
    type = data[0].type if data else operation.type
    bits = type.like(integer(type.scalar.require("int", "float").bits))
    name = f"intel_sub_group_block_{'write' if data else 'read'}_{_BLOCK_SUFFIXES[type.bits]}"
    name += str(type.count) if type.kind == "vector" else ""
    if len(place) == 1:
        place = [place[0]._replace(type=pointer(place[0].type.space, bits.scalar))]
    signs = ("u" if data else "c") if len(place) == 1 else "usu"
    if data:
        body.builtin(name, VOID, *place, body.cast("bitcast", data[0], bits), signs=signs)
        return None
    return body.cast("bitcast", body.builtin(name, bits, *place, signs=signs), type)


def _async_copy(body: Body, operation: Operation) -> Value:
    target, source, count, stride, event = body.values(operation.operands[1:])
    sizes = body.resize(count, I64), body.resize(stride, I64)
    name = "async_work_group_strided_copy"
    return body.builtin(
        name, EVENT, target, source, *sizes, event._replace(type=EVENT), signs="ucu"
    )


def _wait_events(body: Body, operation: Operation) -> None:
    count, events = body.values(operation.operands[1:])
    events = body.cast_pointer(events, pointer(GENERIC, EVENT))
    body.builtin("wait_group_events", VOID, body.resize(count, I32), events, signs="su")


HANDLERS: dict[str, Handler] = {
    **{f"Group{kind}": _reduce for kind in _SUMS},
    **{f"Group{kind}KHR": _reduce for kind in _PRODUCTS_AND_BITS},
    **{f"GroupNonUniform{kind}": _reduce for kind in _SUMS | _PRODUCTS_AND_BITS},
    **dict.fromkeys(_VOTES, _vote),
    **dict.fromkeys(_MOVES, _move),
    **dict.fromkeys((*_BALLOT_QUERIES, "GroupNonUniformBallotBitCount"), _query_ballot),
    **dict.fromkeys(_INTEL_SHUFFLES, _intel_shuffle),
    **{f"Subgroup{of}Block{way}INTEL": _block for of in ("", "Image") for way in ("Read", "Write")},
    "GroupNonUniformAllEqual": _all_equal,
    "GroupNonUniformBallot": _ballot,
    "GroupBroadcast": _broadcast,
    "GroupAsyncCopy": _async_copy,
    "GroupWaitEvents": _wait_events,
}
