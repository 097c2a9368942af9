"""Inline a kernel's calls and put its scalars into registers, without optimizing any access."""

import re

from weftcl.compiler.checker import runtime
from weftcl.compiler.checker.marks import mark_declarations, mark_subscripts
from weftcl.compiler.ir.parse import parse
from weftcl.compiler.ir.printer import print_module
from weftcl.compiler.llvm import optimizer
from weftcl.compiler.llvm.division import divisions_to_calls
from weftcl.compiler.llvm.library import link_builtins
from weftcl.compiler.llvm.module import Module
from weftcl.compiler.llvm.outline import Outline, replace_symbols
from weftcl.compiler.llvm.prepare import force_inlining
from weftcl.compiler.llvm.retarget import NEUTRAL_TRIPLE, strip_spir
from weftcl.protocol.features import is_cuda
from weftcl.protocol.kernel import Kernel, Target

DIVISION = "weft.checked."
"""An integer division is a call of this, the operation, a dot and a number."""

_KERNEL = "weft.kernel"
_LATER = "weft.later."
_OPAQUE = "externally_initialized "
_KEEPS_NULL = " null_pointer_is_valid"
_PASSES = (
    f"internalize<preserve-gv={_KERNEL}>,globaldce,"
    "cgscc(inline,function(mem2reg,simplifycfg<no-speculate-blocks>)),globaldce"
)
_DECLARATION = re.compile(r"^declare [^@\n]*@([\w.]+)\((.*)", re.MULTILINE)
_CONSTANT = re.compile(r'^(@\S+ = [^"\n]*?)(constant )', re.MULTILINE)
_LIFETIME = re.compile(r"^  call void @llvm\.lifetime\..*\n", re.MULTILINE)
_ATTRIBUTES = re.compile(r"^attributes #.*", re.MULTILINE)
_NAMED_VARIABLE = re.compile(
    r"^  %(?P<name>[A-Za-z_]\w*)(?:\.addr\d*)? = alloca "
    r"(?:\[\d+ x )*(?:<(?P<lanes>\d+) x )?(?P<scalar>\w*).*",
    re.MULTILINE,
)
_ADDRESS_PART = re.compile(r"  (%\S+) = alloca (i\d+|ptr[^,]*), align")
_VARIABLE = re.compile(r"^  %\S+ = alloca (?:.*!weft\.name !(\d+))?", re.MULTILINE)
_LABEL = re.compile(r'!\{!"(\w+) (\d+)"')
_SCALAR_BYTES = {"i8": 1, "i16": 2, "half": 2, "i32": 4, "float": 4, "i64": 8, "double": 8}


class Flattened:
    """Of the builtins, only those that use a program's pointer are inlined. Others stay calls."""

    def __init__(self, module: Module, kernel: Kernel, target: Target) -> None:
        self._symbol = Outline(module.text).kernels[kernel.name]
        declared = _DECLARATION.findall(module.text)
        early = [name for name, parameters in declared if _reaches_memory(name, parameters)]
        names = {f"@{n}": f"@{_LATER}{n}" for n, _ in declared if n[0] == "_" and n not in early}
        text = replace_symbols(module.text, names | {self._symbol: f"@{_KERNEL}"})
        text, divisions = divisions_to_calls(force_inlining(strip_spir(text)), DIVISION)
        text += "".join(f"\ndeclare {t} {name}({t}, {t})" for (_, t), name in divisions.items())
        self.register_variables: list[str] = []
        """The names of those that `marks.UNSET` numbers."""
        text = mark_declarations(mark_subscripts(text), self.register_variables)
        # Else LLVM would fold a bad index into a table, and drop code that uses NULL.
        text = _CONSTANT.sub(rf"\1{_OPAQUE}\2", _LIFETIME.sub("", text))
        text = _ATTRIBUTES.sub(lambda group: group[0].replace("{", "{" + _KEEPS_NULL, 1), text)
        linked = link_builtins(_NAMED_VARIABLE.sub(_label_and_clear, text))
        triple = NEUTRAL_TRIPLE if is_cuda(target) else target.triple  # The linker knows no GPU.
        inlined = optimizer.run_passes(linked, triple, _PASSES, "-inline-threshold=100000000")
        self._text = _ATTRIBUTES.sub(lambda group: group[0].replace(_KEEPS_NULL, ""), inlined)
        self.module = parse(self._text)
        self.kernel = self.module.functions[_KERNEL]
        for inst in self.kernel.instructions():
            inst.detail = inst.detail.removeprefix(_LATER)
        variables = (inst for inst in self.kernel.instructions() if inst.op == "alloca")
        labels = (
            self.module.metadata.get(int(n or -1), "")
            for n in _VARIABLE.findall(self.kernel.source)
        )
        self.private_variables = {
            variable: (found[1], int(found[2]))
            for variable, label in zip(variables, labels, strict=True)
            if (found := _LABEL.match(label))
        }
        """The name of each, and the size of its elements if they are of a built-in type."""

    def to_text(self) -> str:
        """The module as the front end might have left it."""
        self.kernel.name = self._symbol[1:]
        for parameter in self.kernel.parameters:
            if parameter.byval:
                parameter.attributes = f"byval({parameter.byval.text}) align {parameter.align or 1}"
        for variable in self.module.globals.values():
            variable.definition = variable.definition.replace(_OPAQUE, "", 1)
        # Our printer knows nothing of attributes or of variadic functions.
        original = {m[1].removeprefix(_LATER): m[0] for m in _DECLARATION.finditer(self._text)}

        def declare(printed: re.Match[str]) -> str:
            name = printed[1]
            if name in runtime.NAMES:
                return ""
            return re.sub(r" !dbg !\d+", "", original.get(name, printed[0]).replace(_LATER, ""))

        groups = re.findall(r"^attributes #.*\n", self._text, re.MULTILINE)
        code = _DECLARATION.sub(declare, print_module(self.module))
        return "".join(["\n", code, *groups, runtime.RUNTIME])


def _label_and_clear(variable: re.Match[str]) -> str:
    """LLVM forgets the names of values, but not their metadata."""
    line, name, lanes, scalar = variable.group(0, "name", "lanes", "scalar")
    element = _SCALAR_BYTES.get(scalar, 0) * (4 if lanes == "3" else int(lanes or 1))
    line += f', !weft.name !{{!"{name} {element}"}}'
    # LLVM would delete a use of an unset pointer, and the test of an unset index.
    if found := _ADDRESS_PART.match(line):
        line += f"\n  store {found[2]} zeroinitializer, ptr {found[1]}"
    return line


def _reaches_memory(name: str, parameters: str) -> bool:
    return name.startswith("_Z") and "ptr" in parameters and "wait_group_events" not in name
