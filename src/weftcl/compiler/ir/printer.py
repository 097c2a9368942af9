"""Write a module or a function as LLVM text, which `parse` reads back.

Masks and plans, which exist only between our passes, are printed as comments.
"""

from collections.abc import Callable

from weftcl.compiler.ir import ops
from weftcl.compiler.ir.loop_hints import define_hint
from weftcl.compiler.ir.types import I64, VOID, PointerType
from weftcl.compiler.ir.values import (
    Block,
    Constant,
    Function,
    Instruction,
    Module,
    Value,
    constant,
    number_of,
)

Annotator = Callable[[Function, Instruction, str], str]
"""Gives what to print behind an instruction, of which it also gets the name."""

_WEIGHTS = [
    f'!prof !{{!"branch_weights", {pair}}}' for pair in ("i32 1, i32 999", "i32 999, i32 1")
]


def print_module(module: Module, annotate: Annotator | None = None) -> str:
    """LLVM declares its own intrinsics; any other callee is declared from its first call."""
    defined = [function for function in module.functions.values() if function.blocks]
    known = {function.name for function in defined}
    lines = [*module.type_definitions]
    lines += [variable.definition for variable in module.globals.values()]
    for function in defined:
        lines.append(print_function(function, annotate))
        for inst in function.instructions():
            callee = inst.detail
            if inst.op == "call" and callee not in known:
                known.add(callee)
                if not callee.startswith(("llvm.", "asm ")):
                    parameters = ", ".join(operand.type.text for operand in inst.arguments)
                    lines.append(f"declare {inst.type.text} @{callee}({parameters})")
    hints = {block.terminator.detail for function in defined for block in function.blocks}
    return "\n".join([*lines, *map(define_hint, sorted(hints - {""})), ""])


def print_function(function: Function, annotate: Annotator | None = None) -> str:
    names = _Names()
    parameters = ", ".join(
        " ".join(filter(None, (parameter.type.text, parameter.attributes, names[parameter])))
        for parameter in function.parameters
    )
    lines = [
        f"define {function.linkage} {function.result.text} @{function.name}({parameters})"
        f" {function.attributes} {{"
    ]
    for block in function.blocks:
        lines.append(f"{names[block][1:]}:")
        for inst in block.instructions:
            text = _instruction(inst, names)
            if annotate:
                text = text.partition(" ; ")[0] + annotate(function, inst, names[inst])
            if inst.masked:
                text += f" ; if {names[inst.operands[-1]]}"
            lines.append(f"  {text}" if inst.type is VOID else f"  {names[inst]} = {text}")
    lines.append("}")
    return "\n".join(lines)


class _Names(dict[Value | Block, str]):
    numbered = 0

    def __missing__(self, key: Value | Block) -> str:
        if isinstance(key, Constant):
            name = key.text
        else:
            name = f"%b{self.numbered}" if isinstance(key, Block) else f"%v{self.numbered}"
            self.numbered += 1
        self[key] = name
        return name


def _instruction(inst: Instruction, names: _Names) -> str:
    op, operands = inst.op, inst.arguments
    head = f"{op} {inst.flags}" if inst.flags else op
    if op in ops.BINARY or op in ("icmp", "fcmp"):
        left, right = operands
        head = f"{head} {inst.detail}" if inst.detail else head
        return f"{head} {left.type.text} {names[left]}, {names[right]}"
    if op == "phi":
        pairs = zip(operands, inst.blocks, strict=True)
        return f"phi {inst.type.text} " + ", ".join(f"[{names[v]}, {names[b]}]" for v, b in pairs)
    if op == "call":
        return _call(inst, names)
    listed = ", ".join([f"{operand.type.text} {names[operand]}" for operand in operands])
    if op in ops.CASTS:
        return f"{head} {listed} to {inst.type.text}"
    if op == "gep":
        base, index = operands
        if index.type is index.type.scalar and (number := number_of(index)) is not None:
            offset = constant(I64, number * inst.numbers[0]).text
            return f"getelementptr {inst.flags} i8, {base.type.text} {names[base]}, i64 {offset}"
        unit = "i8" if inst.numbers[0] == 1 else f"[{inst.numbers[0]} x i8]"
        return f"getelementptr {inst.flags} {unit}, {listed}"
    if op in ops.ACCESSES:
        what = f"{inst.type.text}," if op == "load" else inst.detail
        plan = f" ; {inst.plan}" if inst.plan else ""
        words = filter(None, (head, what, listed, inst.ordering))
        return f"{' '.join(words)}, align {inst.align}{plan}"
    if op == "br":
        labels = (f"label {names[target]}" for target in inst.blocks)
        weights = _WEIGHTS[inst.numbers[0]] if inst.numbers and listed else ""
        return "br " + ", ".join(filter(None, (listed, *labels, weights, inst.detail)))
    if op == "ret":
        return f"ret {listed or 'void'}"
    if op == "alloca":
        return f"alloca [{inst.numbers[0]} x i8], align {inst.align}"
    if op == "prefetch":  # For reading, into the second-level cache, as data.
        return f"call void @llvm.prefetch({listed}, i32 0, i32 2, i32 1)"
    if op == "stream":  # Were it not volatile, LLVM could merge it with an ordinary store.
        return f"store volatile {listed}, align {inst.align}, !nontemporal !{{i32 1}}"
    if op == "fence":
        return f"fence {inst.ordering}"
    if op == "shufflevector":
        lanes = ", ".join("i32 poison" if lane < 0 else f"i32 {lane}" for lane in inst.numbers)
        return f"{op} {listed}, <{len(inst.numbers)} x i32> <{lanes}>"
    return ", ".join(filter(None, (f"{op} {listed}", *map(str, inst.numbers))))


def _call(inst: Instruction, names: _Names) -> str:
    """`align` on a call to an intrinsic holds for each of its pointers."""
    aligned = inst.align and inst.detail.startswith("llvm.")
    arguments = ", ".join(
        f"{operand.type.text} align {inst.align} {names[operand]}"
        if aligned and isinstance(operand.type.scalar, PointerType)
        else f"{operand.type.text} {names[operand]}"
        for operand in inst.arguments
    )
    callee = inst.detail if inst.detail.startswith("asm ") else f"@{inst.detail}"
    return f"call {inst.type.text} {callee}({arguments})"
