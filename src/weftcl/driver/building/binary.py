"""A built program for one target, and the code of its kernels."""

import os
from _queue import SimpleQueue
from _thread import start_new_thread
from time import monotonic_ns

from weftcl.driver.building import cache, stored
from weftcl.driver.building.errors import BuildFailure
from weftcl.driver.building.loading import Loaded
from weftcl.driver.building.process import BACKGROUND, FOREGROUND, Pool
from weftcl.driver.profiling import note_build
from weftcl.driver.settings import CHECK
from weftcl.protocol.encoding import digest
from weftcl.protocol.features import is_cuda
from weftcl.protocol.kernel import Code, Target, Variant
from weftcl.protocol.program import Program


class Binary:
    def __init__(self, program: Program, target: Target, log: str = "") -> None:
        self.program = program
        self.log = log
        self.kind = program.kind
        self.kernels = program.kernels
        self.variable_bytes = program.variables.size
        self._target = target
        self._fingerprint = digest(program.bitcode)
        self._by_name = {kernel.name: kernel for kernel in program.kernels}
        # None stands for a variant that is with the background compiler, or that failed there.
        self._variants: dict[tuple[str, Variant], Loaded | None] = {}

    def to_bytes(self) -> bytes:
        return stored.pack(self.program)

    def initial_variables(self, address: int) -> bytes:
        """What the block of program-scope variables starts as, if it lies at `address`."""
        variables = self.program.variables
        block = bytearray(variables.initial)
        for position, offset in variables.pointers:
            block[position : position + 8] = ((address + offset) % 2**64).to_bytes(8, "little")
        return bytes(block).ljust(variables.size, b"\0")

    def load(self, name: str, variant: Variant) -> Loaded:
        loaded = self._variants.get((name, variant))
        if loaded is None:
            loaded = self._from_cache(name, variant) or self._generate(name, variant, FOREGROUND)
            self._variants[name, variant] = loaded
        return loaded

    def load_soon(self, name: str, variant: Variant) -> Loaded | None:
        """Like `load`, but gives None rather than wait for the compiler."""
        if (name, variant) not in self._variants:
            loaded = self._variants.setdefault((name, variant), self._from_cache(name, variant))
            if loaded is None:
                _background_jobs().put((self, name, variant))
        return self._variants[name, variant]

    def is_cached(self, name: str, variant: Variant) -> bool:
        return cache.read(self._key(name, variant)) is not None

    def _key(self, name: str, variant: Variant) -> bytes:
        module = self._fingerprint, self.program.denormals_are_zero
        return cache.key("code", module, self._by_name[name], self._target, self._checked(variant))

    def _checked(self, variant: Variant) -> Variant:
        return variant._replace(check=CHECK) if CHECK and not is_cuda(self._target) else variant

    def _from_cache(self, name: str, variant: Variant) -> Loaded | None:
        entry = cache.read(self._key(name, variant))
        if entry is None:
            return None
        compile_ns, *fields = entry.description
        return Loaded(Code(entry.body, *fields), self._target, entry.path, compile_ns)

    def _generate(self, name: str, variant: Variant, pool: Pool) -> Loaded:
        start = monotonic_ns()
        module = self.program.bitcode, self.program.denormals_are_zero
        target = _resolve(self._target, pool)
        kernel = self._by_name[name]
        code = Code(*pool.ask("generate", *module, kernel, target, self._checked(variant)))
        note_build("generation", name, start)
        compile_ns = monotonic_ns() - start
        path = cache.write(self._key(name, variant), code.image, (compile_ns, *code[1:]))
        return Loaded(code, self._target, path, compile_ns)

    def _generate_in_background(self, name: str, variant: Variant) -> None:
        try:
            self._variants[name, variant] = self._generate(name, variant, BACKGROUND)
        except BuildFailure:  # Launches go on with the code that they have.
            return


def _resolve(target: Target, pool: Pool) -> Target:
    """The processor as LLVM names it. Asking takes a run of clang, so the answer is cached."""
    key = cache.key("target", target)
    if entry := cache.read(key):
        return Target(*entry.description)
    resolved = Target(*pool.ask("resolve", target))
    cache.write(key, b"", resolved)
    return resolved


_Job = tuple[Binary, str, Variant]
_jobs_by_process: "dict[int, SimpleQueue[_Job]]" = {}


def _background_jobs() -> "SimpleQueue[_Job]":
    """The queue of this process. Its thread starts with it, since threads do not survive a fork."""
    fresh: SimpleQueue[_Job] = SimpleQueue()
    jobs = _jobs_by_process.setdefault(os.getpid(), fresh)
    if jobs is fresh:
        start_new_thread(_work, (jobs,))
    return jobs


def _work(jobs: "SimpleQueue[_Job]") -> None:
    while True:
        Binary._generate_in_background(*jobs.get())
