"""Built-in variables, and the clock."""

from weftcl.compiler.frontend.spirv.binary import Malformed
from weftcl.compiler.frontend.spirv.body import Body, Handler, Operation
from weftcl.compiler.frontend.spirv.grammar import SCOPES, numbered
from weftcl.compiler.frontend.spirv.types import I32, I64, Type, Value, constant, vector

_BY_DIMENSION = numbered(
    {
        24: "num_groups local_size group_id local_id global_id",
        31: "global_size enqueued_local_size global_offset",
    }
)
_LINEAR_IDS = {29: "local_linear_id", 34: "global_linear_id"}
_COUNTS = numbered(
    {
        30: "work_dim",
        36: """sub_group_size max_sub_group_size num_sub_groups enqueued_num_sub_groups
            sub_group_id sub_group_local_id""",
    }
)
_MASKS = numbered({4416: "eq ge gt le lt"})
_CLOCKS = {"Device": "device", "Workgroup": "work_group", "Subgroup": "sub_group"}


def built_in_value(body: Body, built_in: int, type: Type) -> Value:
    """What the variable with this BuiltIn decoration holds."""
    if type.kind != "array":
        type.scalar.require("int")
    if built_in in _BY_DIMENSION:
        name, element = f"get_{_BY_DIMENSION[built_in]}", type.part(0)
        sizes = (body.builtin(name, I64, constant(I32, dim), is_pure=True) for dim in range(3))
        return body.compose(type, [body.resize(size, element) for size in sizes])
    if built_in in _MASKS:
        return body.builtin(f"get_sub_group_{_MASKS[built_in]}_mask", vector(I32, 4), is_pure=True)
    for names, result in ((_LINEAR_IDS, I64), (_COUNTS, I32)):
        if built_in in names:
            return body.resize(body.builtin(f"get_{names[built_in]}", result, is_pure=True), type)
    raise Malformed(f"OpenCL has no built-in variable {built_in}")


def _read_clock(body: Body, operation: Operation) -> Value:
    scope = SCOPES[body.value(operation.operands[0]).number or 0]
    ticks = body.builtin(f"clock_read_{_CLOCKS[scope]}", I64)
    return body.cast("bitcast", ticks, operation.type)


HANDLERS: dict[str, Handler] = {"ReadClockKHR": _read_clock}
