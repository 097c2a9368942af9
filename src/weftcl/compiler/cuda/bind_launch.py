"""Give a prepared kernel the parameters of protocol/grid.py, and answer its work-item queries.

Needs: the queries as calls, which `prepare` leaves in the entry function alone.
Leaves: a prologue that computes every answer once. LLVM drops those that are not used.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.edges import add_incoming
from weftcl.compiler.ir.types import I8, I32, I64, LOCAL, PTR, pointer, space_of
from weftcl.compiler.ir.values import (
    TRUE,
    Block,
    Function,
    Global,
    Instruction,
    Module,
    Parameter,
    Value,
    constant,
    number_of,
)
from weftcl.protocol import grid, launch
from weftcl.protocol.kernel import Kernel, Size, Variant

_BUFFER_ALIGN = 128
_SCRATCH_ITEM_BYTES = 8
_REPEATS = 4
"""Work-items for each thread. Starting a block costs as much as a kernel that has no loop."""
_EXACT = "nuw nsw"
_FREE_QUERIES = ("weft.global_id.", "weft.global_size.", "weft.global_offset.")
_COLLECTIVES = (
    *("__weft_barrier", "__weft_sub_group_barrier", "__weft_shuffle", "__weft_ballot"),
    *("__weft_active_lanes", "__weft_group_scratch", "asm "),
)
_SHARED_DEFINITION = f"@weft_arena = external addrspace(3) global [0 x i8], align {_BUFFER_ALIGN}"


class Binding(NamedTuple):
    most_threads: int
    free_tile: Size | None
    item_bytes: int


def bind_launch(
    function: Function, module: Module, kernel: Kernel, variant: Variant, read_only: Sequence[int]
) -> Binding:
    callees = {inst.detail for inst in function.instructions() if inst.op == "call"}
    is_free = _is_free(callees, module, kernel)
    arena = Global(pointer(LOCAL), "@weft_arena", I8, _BUFFER_ALIGN, False, _SHARED_DEFINITION)
    module.globals[arena.text] = arena

    body, repeats = list(function.blocks), not Graph(function).loops
    prologue = _Prologue(function, kernel, variant)
    prologue.adopt_arguments(arena, read_only)
    if is_free:
        used = [dim for dim in range(3) if f"weft.global_id.{dim}" in callees]
        last = max(used, default=0)
        prologue.enter_freely(body, last, repeats)
        x, y, z = [1] * last + [_REPEATS if repeats else 1] + [0] * (2 - last)
        binding = Binding(grid.MAX_FREE_THREADS, (x, y, z), 0)
    else:
        prologue.enter_in_groups(body)
        local_size = variant.local_size or kernel.required_local_size
        threads = min(prod(local_size), grid.MAX_THREADS) if local_size else grid.MAX_THREADS
        binding = Binding(threads, None, _SCRATCH_ITEM_BYTES * ("__weft_group_scratch" in callees))

    def expand(build: Builder, inst: Instruction) -> Value | None:
        if inst.calls("__weft_work_dim"):
            return build.load(I32, build.gep(prologue.header, launch.WORK_DIM))
        if inst.calls("__weft_launch_pointer"):
            offset = number_of(inst.operands[0]) or 0
            return build.load(inst.type, build.gep(prologue.header, offset))
        if inst.calls("__weft_group_scratch"):
            start = build.load(I64, build.gep(prologue.header, launch.LOCAL_ARGUMENT_BYTES))
            return build.gep(arena, start)
        return prologue.answers.get(inst.detail) if inst.op == "call" else None

    rewrite(function, expand)
    return binding


def _is_free(callees: set[str], module: Module, kernel: Kernel) -> bool:
    """Whether the kernel cannot tell how its work-items are grouped. Inline PTX might."""
    return not (
        any(name.startswith("weft.") and not name.startswith(_FREE_QUERIES) for name in callees)
        or any(name.startswith(_COLLECTIVES) for name in callees)
        or any(argument.kind == "local" for argument in kernel.arguments)
        or any(space_of(variable.type) == LOCAL for variable in module.globals.values())
    )


def _by_value(size: int, align: int) -> str:
    """Such a parameter stays in constant memory, even where its address is taken."""
    return f'readonly byval([{size} x i8]) align {align} "nvvm.grid_constant"'


class _Prologue:
    """A new first block, and in `answers` the value of each query, by its callee's name."""

    def __init__(self, function: Function, kernel: Kernel, variant: Variant) -> None:
        self._function = function
        self._kernel = kernel
        self._variant = variant
        self._index_type = I64 if variant.large else I32
        self.header = Parameter(PTR, _by_value(launch.HEADER_BYTES, 8))
        self._first_group = Parameter(PTR, _by_value(grid.FIRST_GROUP_BYTES, 8))
        self.answers: dict[str, Value] = {}

        old = function.blocks[0]
        entry = Block([inst for inst in old.instructions if inst.op == "alloca"])
        old.instructions = [inst for inst in old.instructions if inst.op != "alloca"]
        function.blocks.insert(0, entry)
        self._build = Builder(function, entry)
        for dim in range(3):
            size = self._field(self.header, launch.GLOBAL_SIZE, dim, variant.global_size)
            zeros = (0, 0, 0) if variant.zero_offset else None
            self.answers[f"weft.global_size.{dim}"] = size
            offset = self._field(self.header, launch.GLOBAL_OFFSET, dim, zeros)
            self.answers[f"weft.global_offset.{dim}"] = offset

    def adopt_arguments(self, arena: Global, read_only: Sequence[int]) -> None:
        function, places = self._function, dict[Value, Value]()
        for index, argument in enumerate(self._kernel.arguments):
            parameter = function.parameters[index]
            if argument.kind == "local":
                offset = function.parameters[index] = Parameter(I64)
                places[parameter] = self._build.gep(arena, offset) if places else arena
            elif argument.kind in ("global", "constant"):
                promises = "noalias readonly" if index in read_only else parameter.attributes
                parameter.attributes = f"{promises} align {_BUFFER_ALIGN}"
            elif argument.kind != "sampler" and parameter.type is PTR:
                parameter.attributes = _by_value(argument.size, parameter.align or 8)
        function.parameters[:0] = self.header, self._first_group
        function.replace(places)

    def enter_in_groups(self, body: list[Block]) -> None:
        build, variant = self._build, self._variant
        known = variant.local_size or self._kernel.required_local_size
        for dim in range(3):
            enqueued = self._field(self.header, launch.LOCAL_SIZE, dim, known)
            first = self._field(self._first_group, 0, dim)
            group = build.add(self._register("ctaid", dim), first, _EXACT)
            local = self._register("tid", dim)
            item = build.add(build.mul(group, enqueued, _EXACT), local, _EXACT)
            answers = {
                "local_id": local,
                "group_id": group,
                "global_id": build.add(item, self.answers[f"weft.global_offset.{dim}"], _EXACT),
                "local_size": self._register("ntid", dim),
                "enqueued_local_size": enqueued,
                "group_count": self._field(self.header, launch.GROUP_COUNT, dim),
            }
            self.answers |= {f"weft.{name}.{dim}": value for name, value in answers.items()}
        build.jump(body[0])

    def enter_freely(self, body: list[Block], last: int, repeats: bool) -> None:
        """Skip what is outside the range, in the dimensions up to `last`."""
        build, function = self._build, self._function
        items: list[Value] = []
        inside: Value = TRUE
        for dim in range(last + 1):
            block = build.add(self._register("ctaid", dim), self._field(self._first_group, 0, dim))
            start = build.mul(block, self._register("ntid", dim), _EXACT)
            items.append(build.add(start, self._register("tid", dim), _EXACT))
            is_below = build.icmp("ult", items[dim], self.answers[f"weft.global_size.{dim}"])
            inside = build.binary("and", inside, is_below)
        entry, head, done = build.block, function.new_block(), function.new_block()
        build.branch(inside, head, done)
        Builder(function, done).ret()

        build.block = head
        if repeats:
            items[last] = current = build.phi(self._index_type, (items[last], entry))
            self._repeat(body, current, last, head, done)
        for dim, item in enumerate(items):
            offset = self.answers[f"weft.global_offset.{dim}"]
            self.answers[f"weft.global_id.{dim}"] = build.add(item, offset, _EXACT)
        build.jump(body[0])

    def _repeat(
        self, body: list[Block], current: Instruction, dim: int, head: Block, done: Block
    ) -> None:
        """Where the kernel returns, go on to the work-item a whole grid further."""
        step = self._build.mul(self._register("nctaid", dim), self._register("ntid", dim))
        latch = Builder(self._function)
        for block in body:
            if block.terminator.op == "ret":
                block.instructions[-1] = Instruction("br", blocks=[latch.block])
        following = latch.add(current, step, "nuw")
        add_incoming(current, following, latch.block)
        size = self.answers[f"weft.global_size.{dim}"]
        latch.branch(latch.icmp("ult", following, size), head, done)

    def _register(self, name: str, dim: int) -> Value:
        value = self._build.pure_call(f"llvm.nvvm.read.ptx.sreg.{name}.{'xyz'[dim]}", I32)
        return self._build.resize(value, self._index_type)

    def _field(self, record: Value, offset: int, dim: int, known: Size | None = None) -> Value:
        if known:
            return constant(self._index_type, known[dim])
        return self._build.load(self._index_type, self._build.gep(record, offset + 8 * dim))
