"""Turn SPIR 1.2 into what today's clang would have made of the same source.

LLVM reads the old bitcode by itself. What differs is the mangling of built-in functions, the types
of images (`ptr addrspace(1)`) and samplers (`i32`), and where kernels are described. Small adapters
bridge the types, and vanish when they are inlined.
"""

import re
from collections.abc import Iterator, Sequence

from weftcl.compiler.builtins import defines
from weftcl.compiler.errors import BuildError
from weftcl.compiler.ir.types import VOID
from weftcl.compiler.ir.values import Function, Parameter
from weftcl.compiler.llvm import toolchain
from weftcl.compiler.llvm.bitcode import SPIR
from weftcl.compiler.llvm.outline import IMAGE_TYPES, SYMBOL, Outline, replace_symbols
from weftcl.compiler.llvm.symbols import KERNEL_BODY

_KERNEL_LIST = re.compile(r"\n!opencl\.kernels = !\{(.*)\}")
_DECLARATION = re.compile(rf"\ndeclare [^@\n]*({SYMBOL}).*")
_NODE = re.compile(r"!(\d+)")
_LABELLED = re.compile(r'!\{!"(\w+)"(?:, )?(.*)\}')
_OLD_IMAGE = re.compile(r"\d+ocl_image(\dd)(array|buffer)?(depth)?")
_OLD_QUALIFIERS = re.compile(r"P(V?K?)(U3AS\d)")


def modernize(data: bytes) -> str:
    arguments = [*SPIR, "-x", "ir", "-Werror=override-module", "-emit-llvm", "-o", "-", "-"]
    done = toolchain.run(arguments, data)
    if done.returncode != 0:
        raise BuildError("it is not intact bitcode for the spir64 triple")
    outline = Outline(done.stdout.decode())
    if outline.kernels and not _KERNEL_LIST.search(outline.text):
        raise BuildError("it does not list its kernels as SPIR 1.2 does")
    renamed: dict[str, str] = {}
    adapters = [*_adapt_builtins(outline, renamed), *_adapt_kernels(outline, renamed)]

    def keep_others(declaration: re.Match[str]) -> str:
        return "" if declaration[1] in renamed else declaration[0]

    text = _DECLARATION.sub(keep_others, _KERNEL_LIST.sub("", outline.text))
    text = replace_symbols(text, renamed).replace(" spir_kernel ", " spir_func ")
    return "\n".join([text, *dict.fromkeys(adapters), ""])


def _adapt_builtins(outline: Outline, renamed: dict[str, str]) -> Iterator[str]:
    for symbol, function in outline.functions.items():
        name = _modern_name(function.name)
        if function.source or name == function.name or not defines(name):
            continue
        renamed[symbol] = f"@__spir.{function.name}"
        old = [parameter.type.text for parameter in function.parameters]
        handles = ("ocl_image" in name) + ("ocl_sampler" in name)  # These come first.
        new = ["ptr"] * handles + old[handles:]
        yield f"declare spir_func {function.result.text} @{name}({', '.join(new)})"
        head = f"define internal spir_func {function.result.text} {renamed[symbol]}"
        yield _adapter(head, old, "alwaysinline", function, f"@{name}", new)


def _modern_name(name: str) -> str:
    name = _OLD_QUALIFIERS.sub(r"P\2\1", name)
    image = _OLD_IMAGE.search(name)
    if image is None:
        return name
    access = "wo" if "write_image" in name else "ro"
    type = "_".join(filter(None, (f"ocl_image{image[1]}", image[2], image[3], access)))
    # Images and samplers now count among the types that `S_`, `S0_` and so on refer back to.
    first_vector = "S1_" if "ocl_sampler" in name else "S0_"
    rest = name[image.end() :].replace("S_", first_vector)
    return f"{name[: image.start()]}{len(type)}{type}{rest}"


def _adapt_kernels(outline: Outline, renamed: dict[str, str]) -> Iterator[str]:
    nodes = outline.module.metadata
    listed = _KERNEL_LIST.search(outline.text)
    for number in _NODE.findall(listed[1] if listed else ""):
        head, *parts = nodes[int(number)].split(", ")
        symbol = head.removeprefix("!{ptr ").removesuffix("}")
        labelled = (_LABELLED.match(nodes[int(part.strip("!}"))]) for part in parts)
        facts = {match[1]: match[2] for match in labelled if match}
        function = outline.functions[symbol]
        renamed[symbol] = re.sub('^@"?', rf"\g<0>{KERNEL_BODY}", symbol)
        old = [_spelled(parameter) for parameter in function.parameters]
        base_types = re.findall(r'!"([^"]*)"', facts["kernel_arg_base_type"])
        new = [
            "ptr" if base_type == "sampler_t" or base_type in IMAGE_TYPES else type
            for type, base_type in zip(old, base_types, strict=True)
        ]
        attached = " ".join(f"!{label} !{{{items}}}" for label, items in facts.items())
        head = f"define spir_kernel void {symbol}"
        yield _adapter(head, new, attached, function, renamed[symbol], old)


def _spelled(parameter: Parameter) -> str:
    if parameter.byval is None:
        return parameter.type.text
    return f"ptr byval({parameter.byval.text}) align {parameter.align or parameter.byval.align}"


def _adapter(
    head: str, given: Sequence[str], tail: str, like: Function, callee: str, wanted: Sequence[str]
) -> str:
    """A function that passes its parameters on to `callee`, cast from `given` to `wanted`."""
    lines, passed = [], []
    for n, (source, target) in enumerate(zip(given, wanted, strict=True)):
        if source != target:
            cast = {source: "inttoptr", target: "ptrtoint"}.get("i32", "addrspacecast")
            lines.append(f"%cast{n} = {cast} {source} %given{n} to {target}")
        passed.append(f"{target} %{'given' if source == target else 'cast'}{n}")
    call = f"call spir_func {like.result.text} {callee}({', '.join(passed)})"
    if like.result is VOID:
        lines += call, "ret void"
    else:
        lines += f"%result = {call}", f"ret {like.result.text} %result"
    parameters = ", ".join(f"{type} %given{n}" for n, type in enumerate(given))
    return f"{head}({parameters}) {tail} {{\n  " + "\n  ".join(lines) + "\n}"
