"""Whether a kernel's launches stream through more global memory than the caches hold."""

from collections.abc import Container

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.ir import ops
from weftcl.compiler.ir.types import GLOBAL, space_of
from weftcl.compiler.ir.values import Function, Value

_UNCACHED_ITEMS = 2**19


def outgrows_caches(
    function: Function, addresses: Addresses, arguments: Container[Value], items: int, cached: int
) -> bool:
    """Stores tell how much a work-item has to itself, whereas neighbours often load the same.

    `cached` is the bytes that stay in the caches. Where one of the kernel's `arguments` moves a
    store by all that a launch writes, the launches take the planes of a larger array in turn.
    """
    stored = 0
    for inst in function.instructions():
        if inst.op == "store" and space_of(ops.address(inst).type) == GLOBAL:
            size, terms = items * inst.operands[0].type.size, addresses.of(inst).bytes.terms
            if any(term in arguments and abs(factor) >= size for term, factor in terms.items()):
                return True
            stored += size
    return items >= _UNCACHED_ITEMS or stored >= cached
