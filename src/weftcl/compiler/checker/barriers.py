"""Find barriers that only part of a work-group reaches.

In front of a barrier each work-item writes down where it is, and behind it looks at its neighbour's
note. If only some have come, then one of them has a neighbour who has not.
"""

import re

from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.analysis.lanes import EVERY_ITEM
from weftcl.compiler.checker.reporter import SITE_BITS, Reporter, product, query
from weftcl.compiler.ir.builder import Builder
from weftcl.compiler.ir.edges import clone_blocks
from weftcl.compiler.ir.types import I32, I64, LOCAL, ArrayType, Type, pointer
from weftcl.compiler.ir.values import Function, Global, Instruction, Module, Value, constant
from weftcl.compiler.lower.normalize_loops import normalize_loops
from weftcl.protocol.launch import MAX_GROUP_ITEMS

LOCAL_FENCE, GLOBAL_FENCE = 1, 2

_BARRIER = re.compile(r"_Z\d+(barrier|work_group_|wait_group_events)")
_HAS_FLAGS = re.compile(r"_Z\d+(?:work_group_)?barrier")
_OWN_ID = re.compile(r"_Z\d+get_(?:(?:global|local)_(?:linear_)?id|sub_group_)|__weft_.*al_id")


def is_barrier(inst: Instruction) -> bool:
    return inst.op == "call" and bool(_BARRIER.match(inst.detail))


def fences_of(barrier: Instruction) -> Value:
    """The memory that a barrier orders. Collective functions count as ordering all."""
    everything = constant(I32, LOCAL_FENCE | GLOBAL_FENCE)
    return barrier.operands[0] if _HAS_FLAGS.match(barrier.detail) else everything


def add_local_variable(module: Module, element: Type, count: int) -> Global:
    name, type = f"@weft.shadow.{len(module.globals)}", ArrayType(element, count)
    definition = f"{name} = internal addrspace({LOCAL}) global {type.text} undef, align 128"
    module.globals[name] = Global(pointer(LOCAL), name, type, 128, False, definition)
    return module.globals[name]


class Barriers:
    def __init__(self, function: Function, module: Module, is_checked: bool) -> None:
        self._all = set(filter(is_barrier, function.instructions()))
        self._conditional = _find_conditional(function) if self._all and is_checked else set()
        self._module = module

    def __contains__(self, inst: Instruction) -> bool:
        return inst in self._all

    def start(self, build: Builder) -> None:
        if not self._conditional:
            return
        # Two notes for each work-item, used in turn: one may run ahead to the next barrier.
        self._notes = add_local_variable(self._module, I32, 2 * MAX_GROUP_ITEMS)
        self._has_split = add_local_variable(self._module, I32, 1)
        self._passed = build.alloca(4, 4)
        self._item = query(build, "get_local_linear_id")
        following = build.add(self._item, 1)
        is_inside = build.icmp("ult", following, product(build, "get_local_size"))
        self._neighbour = build.select(is_inside, following, 0)
        notes = (self._note(build, self._item, constant(I32, turn)) for turn in range(2))
        for address in (self._passed, self._has_split, *notes):
            build.store(constant(I32, 0), address)

    def check(self, build: Builder, barrier: Instruction, reporter: Reporter) -> Value | None:
        if not self._conditional:
            return None
        is_conditional = barrier in self._conditional
        site = reporter.site("barrier", barrier.place, barrier, is_conditional=is_conditional)
        passed = build.add(build.load(I32, self._passed), 1)
        build.store(passed, self._passed)
        mine = build.binary("or", build.binary("shl", passed, SITE_BITS), site)
        build.store(mine, self._note(build, self._item, passed))
        result = build.append(barrier.copy(barrier.operands))
        theirs = build.load(I32, self._note(build, self._neighbour, passed))
        with (
            reporter.when_rare(build, build.icmp("ne", theirs, mine)),
            # Once a group has split, every later barrier would seem to be at fault.
            build.when(build.icmp("eq", build.load(I32, self._has_split), 0)),
        ):
            build.store(constant(I32, 1), self._has_split)
            is_waiting = build.icmp("ult", build.binary("xor", theirs, mine), 1 << SITE_BITS)
            their_site = build.binary("and", theirs, (1 << SITE_BITS) - 1)
            other = build.select(is_waiting, their_site, 0), build.resize(self._neighbour, I32)
            reporter.report(build, site, other)
        return result

    def _note(self, build: Builder, item: Value, passed: Value) -> Value:
        turn = build.resize(build.binary("and", passed, 1), I64)
        return build.gep(build.gep(self._notes, turn, 4 * MAX_GROUP_ITEMS), item, 4)


def _find_conditional(function: Function) -> set[Value]:
    """The barriers of which we cannot prove that all work-items reach them together."""
    twins: dict[Value, Value] = {}
    copy = Function("", blocks=list(clone_blocks(function.blocks, twins).values()))
    graph = normalize_loops(copy)
    ids = (inst for inst in copy.instructions() if _OWN_ID.match(inst.detail))
    partial = Divergence(graph, dict.fromkeys(ids, EVERY_ITEM)).partial
    found = {inst for block in partial for inst in block.instructions if is_barrier(inst)}
    return {inst for inst, twin in twins.items() if twin in found}
