"""Replace what a kernel asks about its launch by parameters, which the group loop supplies.

A global id becomes the group's start plus the local id, so that later passes see only one kind of
id. Each `local` variable becomes a pointer parameter.
"""

from weftcl.compiler.cpu.groups.sub_groups import SUB_GROUP_IDS
from weftcl.compiler.cpu.vectorize.widen.sub_groups import SUB_GROUP_OPERATIONS
from weftcl.compiler.ir.builder import Builder, rewrite
from weftcl.compiler.ir.types import I32, I64, LOCAL, PTR, Type, pointer, round_up, space_of
from weftcl.compiler.ir.values import (
    Function,
    Instruction,
    Module,
    Parameter,
    Value,
    constant,
    number_of,
)
from weftcl.protocol import launch

_GROUP_FACTS = ("local_id", "group_id", "local_size", "enqueued_local_size", "group_count")


class Inputs:
    """The parameters that a kernel has gained."""

    def __init__(self, index_type: Type) -> None:
        self.index_type = index_type
        self.queries: dict[tuple[str, int], Parameter] = {}
        """By query and dimension; also `group_start`."""
        self.launch = Parameter(PTR)
        self.arena = Parameter(PTR)
        self.local_end = Parameter(PTR)
        self.arena_end = Parameter(PTR)
        self.local_variables: dict[Parameter, int] = {}
        """Their offsets behind the local arguments."""
        self.local_bytes = 0
        self.sees_groups = False
        """Whether the kernel can tell how its work-items are grouped."""
        self.asks_address_space = False
        self.sub_group_size = 0
        self.idle_dimensions: frozenset[int] = frozenset()

    def query(self, name: str, dim: int) -> Parameter:
        return self.queries.setdefault((name, dim), Parameter(self.index_type))

    def local_ids(self) -> dict[int, Parameter]:
        """Those in use, by dimension."""
        return {dim: value for (name, dim), value in self.queries.items() if name == "local_id"}

    def working_ids(self) -> dict[int, Parameter]:
        """Those along which it is worth laying out lanes and tiles."""
        return {dim: id for dim, id in self.local_ids().items() if dim not in self.idle_dimensions}

    def local_variable(self, size: int, align: int) -> Parameter:
        variable, start = (
            Parameter(pointer(LOCAL), "noalias"),
            round_up(self.local_bytes, max(align, 64)),
        )
        variable.variable_bytes = size
        self.local_variables[variable], self.local_bytes = start, start + size
        self.sees_groups = True
        return variable


def bind_ids(function: Function, module: Module, index_type: Type) -> Inputs:
    inputs = Inputs(index_type)
    scratch: list[Parameter] = []

    def expand(build: Builder, inst: Instruction) -> Value | None:
        if inst.op != "call":
            return None
        if inst.detail.startswith("weft."):
            _, name, dim = inst.detail.split(".")
            inputs.sees_groups |= name in _GROUP_FACTS
            if name != "global_id":
                return inputs.query(name, int(dim))
            start, local = (inputs.query(part, int(dim)) for part in ("group_start", "local_id"))
            return build.add(start, local, "nuw nsw")
        inputs.sees_groups |= inst.detail in (*SUB_GROUP_IDS, *SUB_GROUP_OPERATIONS)
        if inst.detail == "__weft_work_dim":
            return build.load(I32, build.gep(inputs.launch, launch.WORK_DIM))
        if inst.detail == "__weft_launch_pointer":
            return build.load(inst.type, build.gep(inputs.launch, number_of(inst.operands[0]) or 0))
        if inst.detail == "__weft_group_scratch":
            if not scratch:
                scratch.append(inputs.local_variable(8 * launch.MAX_GROUP_ITEMS, 8))
            return scratch[0]
        if inst.detail == "__weft_address_space":
            inputs.asks_address_space = True
            return _address_space(build, inst.operands[0], inputs)
        return None

    rewrite(function, expand)
    variables: dict[Value, Value] = {
        variable: inputs.local_variable(variable.value_type.size, variable.align)
        for variable in module.globals.values()
        if space_of(variable.type) == LOCAL
    }
    function.replace(variables)
    module.globals = {name: each for name, each in module.globals.items() if each not in variables}
    return inputs


def _address_space(build: Builder, generic: Value, inputs: Inputs) -> Value:
    """The arena holds all local memory, and behind it all private memory."""
    address = build.cast("ptrtoint", generic, I64)
    space: Value = constant(I32, 1)
    for end, below in ((inputs.arena_end, 0), (inputs.local_end, LOCAL), (inputs.arena, 1)):
        is_below = build.icmp("ult", address, build.cast("ptrtoint", end, I64))
        space = build.select(is_below, constant(I32, below), space)
    return space
