"""Give a prepared kernel the parameters of protocol/grid.py, and answer its work-item queries.

Needs: the queries as calls, which `prepare` leaves in the entry function alone.
"""

from collections.abc import Sequence

from weftcl.compiler.cuda.coarsen import COPY
from weftcl.compiler.cuda.shapes import Shape
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import I8, I32, I64, LOCAL, PTR, Type, pointer, round_up, space_of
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

_ARENA_ALIGN = 128
_WIDE_LOAD_BYTES = 16
_ARENA = Global(
    pointer(LOCAL),
    "@weft_arena",
    I8,
    _ARENA_ALIGN,
    False,
    f"@weft_arena = external addrspace(3) global [0 x i8], align {_ARENA_ALIGN}",
)
_STATIC_SHARED_BYTES = 48 * 1024
"""CUDA gives a block more than this only as dynamic shared memory."""
_EXACT = "nuw nsw"


def bind_arguments(
    function: Function, module: Module, kernel: Kernel, variant: Variant, read_only: Sequence[int]
) -> int:
    """Return the bytes that the kernel's own local variables take at the start of the arena."""
    build = _start_before(function)
    places: dict[Value, Value] = {}
    group_bytes = _move_variables_to_arena(build, module, places)
    module.globals[_ARENA.text] = _ARENA
    start = build.gep(_ARENA, group_bytes)
    is_first_local = True
    for index, argument in enumerate(kernel.arguments):
        parameter = function.parameters[index]
        if argument.kind == "local":
            offset = function.parameters[index] = Parameter(I64)
            aligned = build.binary("and", offset, -_WIDE_LOAD_BYTES)  # It is, but LLVM must know.
            places[parameter] = start if is_first_local else build.gep(start, aligned)
            is_first_local = False
        elif argument.kind in ("global", "constant"):
            promises = "noalias readonly" if index in read_only else parameter.attributes
            alignment = 1 if variant.large else grid.ARGUMENT_ALIGNMENT
            parameter.attributes = f"{promises} align {alignment}"
        elif argument.kind != "sampler" and parameter.type is PTR:
            parameter.attributes = _by_value(argument.size, parameter.align or 8)
    header = Parameter(PTR, _by_value(launch.HEADER_BYTES, 8))
    function.parameters[:0] = header, Parameter(PTR, _by_value(grid.FIRST_GROUP_BYTES, 8))
    build.jump(function.blocks[1])
    function.replace(places)

    def expand(build: Builder, inst: Instruction) -> Value | None:
        if inst.calls("__weft_work_dim"):
            return build.load(I32, build.gep(header, launch.WORK_DIM))
        if inst.calls("__weft_launch_pointer"):
            return build.load(inst.type, build.gep(header, number_of(inst.operands[0]) or 0))
        if inst.calls("__weft_group_scratch"):
            return build.gep(start, build.load(I64, build.gep(header, launch.LOCAL_ARGUMENT_BYTES)))
        return None

    rewrite(function, expand)
    return group_bytes


def guard_range(function: Function, variant: Variant, dimensions: int) -> None:
    """For code whose blocks may reach past the range: the threads out there do nothing."""
    build, index_type = _start_before(function), _index_type(variant)
    inside: Value = TRUE
    for dim in range(dimensions):
        item = build.pure_call(f"weft.position_id.{dim}", index_type)
        size = build.pure_call(f"weft.global_size.{dim}", index_type)
        inside = build.binary("and", inside, build.icmp("ult", item, size))
    outside = Builder(function)
    build.branch(inside, function.blocks[1], outside.block)
    outside.ret()


def bind_ids(function: Function, variant: Variant, shape: Shape) -> None:
    """Compute every answer once, in a new first block. LLVM drops those that are not used.

    Along the adjacent dimensions a thread's work-items are neighbours, and so share more of what
    they read. Along the others they are a block's threads apart, so a warp's accesses coalesce.
    """
    build, index_type = _start_before(function), _index_type(variant)
    header, first_group = function.parameters[:2]
    answers: dict[str, Value] = {}

    def field(record: Value, offset: int, known: Size | None = None) -> Value:
        if known:
            return constant(index_type, known[dim])
        return build.load(index_type, build.gep(record, offset + 8 * dim))

    def register(name: str) -> Value:
        value = build.pure_call(f"llvm.nvvm.read.ptx.sreg.{name}.{'xyz'[dim]}", I32)
        return build.resize(value, index_type)

    for dim, (threads, items) in enumerate(zip(shape.threads, shape.items, strict=True)):
        known = constant(index_type, threads * items)
        local_size = known if threads else register("ntid")
        enqueued = known if threads else field(header, launch.LOCAL_SIZE)
        local = register("tid") if threads != 1 else constant(index_type, 0)
        if items > 1:
            copy = build.pure_call(f"{COPY}{dim}", index_type)
            is_adjacent = dim in shape.adjacent
            major, step, minor = (local, items, copy) if is_adjacent else (copy, threads, local)
            local = build.add(build.mul(major, step, _EXACT), minor, _EXACT)
        group = build.add(register("ctaid"), field(first_group, 0), _EXACT)
        position = build.add(build.mul(group, enqueued, _EXACT), local, _EXACT)
        offset = field(header, launch.GLOBAL_OFFSET, (0, 0, 0) if variant.zero_offset else None)
        found = {
            "local_id": local,
            "group_id": group,
            "position_id": position,
            "global_id": build.add(position, offset, _EXACT),
            "local_size": local_size,
            "enqueued_local_size": enqueued,
            "group_count": field(header, launch.GROUP_COUNT),
            "global_size": field(header, launch.GLOBAL_SIZE, variant.global_size),
            "global_offset": offset,
        }
        answers |= {f"weft.{name}.{dim}": value for name, value in found.items()}
    build.jump(function.blocks[1])
    rewrite(function, lambda _, inst: answers.get(inst.detail) if inst.op == "call" else None)


def _index_type(variant: Variant) -> Type:
    return I64 if variant.large else I32


def _start_before(function: Function) -> Builder:
    """A new first block with the allocas, and as yet no terminator."""
    old = function.blocks[0]
    entry = Block([inst for inst in old.instructions if inst.op == "alloca"])
    old.instructions = [inst for inst in old.instructions if inst.op != "alloca"]
    function.blocks.insert(0, entry)
    return Builder(function, entry)


def _move_variables_to_arena(build: Builder, module: Module, places: dict[Value, Value]) -> int:
    """Only if they must move: as variables of their own, LLVM knows that they do not overlap."""
    offsets, end = {}, 0
    for variable in module.globals.values():
        if space_of(variable.type) == LOCAL:
            variable.align = max(variable.align, _WIDE_LOAD_BYTES)
            head = variable.definition.rpartition(", align ")[0]
            variable.definition = f"{head}, align {variable.align}"
            offsets[variable] = round_up(end, variable.align)
            end = offsets[variable] + variable.value_type.size
    if end + _ARENA_ALIGN * len(offsets) <= _STATIC_SHARED_BYTES:
        return 0
    for variable, offset in offsets.items():
        places[module.globals.pop(variable.text)] = build.gep(_ARENA, offset)
    return round_up(end, _ARENA_ALIGN)


def _by_value(size: int, align: int) -> str:
    """Such a parameter stays in constant memory, even where its address is taken."""
    return f'readonly byval([{size} x i8]) align {align} "nvvm.grid_constant"'
