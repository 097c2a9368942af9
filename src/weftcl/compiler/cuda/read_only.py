"""Find the buffers that nothing writes while a kernel runs.

Their loads may go through the read-only cache, and may move past any store or barrier.
"""

from collections import defaultdict

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.values import Function, Instruction, Value
from weftcl.protocol.kernel import Kernel, Variant

_DERIVATIONS = ("gep", "phi", "select", "addrspacecast", "bitcast", "freeze")


def read_only_arguments(function: Function, kernel: Kernel, variant: Variant) -> list[int]:
    users = function.users()
    found = []
    for index, parameter in enumerate(function.parameters):
        kind = kernel.arguments[index].kind
        is_alone = variant.disjoint or parameter.attributes == "noalias"
        if kind == "constant" or (kind == "global" and is_alone and _only_read(parameter, users)):
            found.append(index)
    return found


def _only_read(pointer: Value, users: defaultdict[Value, list[Instruction]]) -> bool:
    pending, seen = [pointer], {pointer}
    while pending:
        for user in users[pending.pop()]:
            if user.op in _DERIVATIONS:
                if user not in seen:
                    seen.add(user)
                    pending.append(user)
            elif user.op != "icmp" and not (user.op == "load" and ops.is_plain_access(user)):
                return False
    return True
