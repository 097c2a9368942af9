"""One variant of one kernel, to be compiled for one machine."""

from weftcl.compiler.cpu.debug import DebugLevel
from weftcl.compiler.cpu.effort import Effort, effort_for
from weftcl.compiler.cpu.machines import Machine
from weftcl.compiler.llvm.module import Module
from weftcl.compiler.pipeline import PassRunner
from weftcl.protocol.kernel import Kernel, Target, Variant
from weftcl.protocol.tuples import NamedTuple


class Job(NamedTuple):
    source: Module
    kernel: Kernel
    target: Target
    variant: Variant
    machine: Machine
    passes: PassRunner
    debug_level: DebugLevel = DebugLevel.NONE

    @property
    def effort(self) -> Effort:
        return effort_for(self.variant)

    @property
    def has_local_arguments(self) -> bool:
        return any(argument.kind == "local" for argument in self.kernel.arguments)
