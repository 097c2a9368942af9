"""A fully linked program: checked and described once, then cut down for one kernel at a time."""

import functools

from weftcl.compiler.frontend import kernels, refusals
from weftcl.compiler.llvm import own_code, variables
from weftcl.compiler.llvm.module import Module
from weftcl.compiler.llvm.outline import Outline, replace_symbols
from weftcl.compiler.llvm.prune import Pieces
from weftcl.compiler.llvm.simplify_program import simplify_program
from weftcl.compiler.lower.lower_printf import PRINTF
from weftcl.protocol.kernel import Kernel
from weftcl.protocol.program import Source, Variables


class Executable:
    def __init__(self, text: str) -> None:
        # C99 wants another definition of an `inline` function, which programs never give.
        self._pieces = Pieces(text.replace("\ndefine available_externally ", "\ndefine internal "))
        self.text = self._pieces.whole_program()
        self._outline = Outline(self.text)
        self._kernel_texts: dict[str, str] = {}
        self._is_known_to_run = False
        """Otherwise each kernel is checked when it is cut out."""

    def is_runnable(self) -> bool:
        self._is_known_to_run = not self._obstacles
        return self._is_known_to_run

    def simplified(self) -> "Executable":
        """What no device can run may not outlast this."""
        return Executable(simplify_program(self.text))

    @functools.cached_property
    def _layout(self) -> variables.Layout:
        return variables.Layout(self._outline)

    @functools.cached_property
    def _obstacles(self) -> list[refusals.Obstacle]:
        return refusals.find_obstacles(self._outline, self._outline.kernels.values())

    def describe(
        self, source: Source | None, is_stored: bool = False
    ) -> tuple[tuple[Kernel, ...], Variables]:
        """Raises BuildError if a kernel could not run.

        A stored binary may have been built with a construct that we lack, in a kernel that its
        program never launches. It must open all the same, so only that kernel is refused.
        """
        obstacles = [each for each in self._obstacles if not (is_stored and each.is_construct)]
        described = tuple(kernels.describe(self._outline, name) for name in self._outline.kernels)
        refusals.refuse_unrunnable(self._outline, obstacles, described, source)
        return described, self._layout.initial_state()

    def module_for(self, kernel: str, denormals_are_zero: bool) -> Module:
        if kernel not in self._kernel_texts:
            self._kernel_texts[kernel] = self._cut_out(kernel)
        return Module(self._kernel_texts[kernel], denormals_are_zero)

    def _cut_out(self, kernel: str) -> str:
        symbol = self._outline.kernels[kernel]
        if not self._is_known_to_run:
            obstacles = refusals.find_obstacles(self._outline, [symbol])
            refusals.refuse_unrunnable(self._outline, obstacles, (), None)
        text = own_code.settle(self._layout.rewrite(self._pieces.needed_by(symbol)))
        if (printf := self._outline.functions.get("@printf")) and not printf.source:
            # LLVM would take it for the C library's, and turn some calls into `puts`.
            text = replace_symbols(text, {"@printf": f"@{PRINTF}"})
        return text
