"""A fully linked program: checked and described once, then cut down for one kernel at a time."""

from weftcl.compiler.frontend import kernels, refusals
from weftcl.compiler.llvm import variables
from weftcl.compiler.llvm.module import Module
from weftcl.compiler.llvm.outline import Outline, replace_symbols
from weftcl.compiler.llvm.prune import prune
from weftcl.compiler.lower.lower_printf import PRINTF
from weftcl.protocol.kernel import Kernel
from weftcl.protocol.program import Source, Variables


class Executable:
    def __init__(self, text: str) -> None:
        # C99 wants another definition of an `inline` function, which programs never give.
        self.text = prune(text.replace("\ndefine available_externally ", "\ndefine internal "))
        self._outline = Outline(self.text)
        self._layout = variables.Layout(self._outline)

    def describe(self, source: Source | None) -> tuple[tuple[Kernel, ...], Variables]:
        """Raises BuildError if a kernel could not run."""
        described = tuple(kernels.describe(self._outline, name) for name in self._outline.kernels)
        refusals.refuse_unrunnable(self._outline, described, source)
        return described, self._layout.initial_state()

    def module_for(self, kernel: str, denormals_are_zero: bool) -> Module:
        text = self._layout.rewrite(prune(self.text, kernel))
        if (printf := self._outline.functions.get("@printf")) and not printf.source:
            # LLVM would take it for the C library's, and turn some calls into `puts`.
            text = replace_symbols(text, {"@printf": f"@{PRINTF}"})
        return Module(text, denormals_are_zero)
