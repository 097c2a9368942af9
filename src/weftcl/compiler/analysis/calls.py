"""The call graph, which has no cycles: the front end refuses recursion."""

from collections.abc import Container

from weftcl.compiler.ir.values import Function, Module


def callees_first(root: Function, module: Module) -> list[Function]:
    """The defined functions that `root` reaches, each after those that it calls, then `root`."""
    if not any(each.blocks for each in module.functions.values() if each is not root):
        return [root]
    order, seen = [], {root}
    path = [(root, root.instructions())]
    while path:
        for inst in path[-1][1]:
            callee = module.functions.get(inst.detail) if inst.op == "call" else None
            if callee and callee.blocks and callee not in seen:
                seen.add(callee)
                path.append((callee, callee.instructions()))
                break
        else:
            order.append(path.pop()[0])
    return order


def frame_bytes(function: Function) -> int:
    return sum(inst.numbers[0] for inst in function.instructions() if inst.op == "alloca")


def callee_stack_bytes(root: Function, module: Module) -> int:
    """The private variables along the chain of calls from `root` that has most, but for its own."""
    deepest: dict[str, int] = {}
    below = 0
    for function in callees_first(root, module):
        below = max(deepest.get(inst.detail, 0) for inst in function.instructions())
        deepest[function.name] = frame_bytes(function) + below
    return below


def growth_by_inlining(kernel: Function, module: Module, names: Container[str]) -> int:
    """The instructions that the kernel would gain from copies of these functions."""
    sizes: dict[str, int] = {}
    for function in callees_first(kernel, module):
        if function is kernel or function.name in names:
            sizes[function.name] = sum(sizes.get(i.detail, 1) for i in function.instructions())
    return sizes[kernel.name] - sum(1 for _ in kernel.instructions())
