"""The one runner of passes: it times, verifies, shows and skips them by name.

A pass is a function that changes its first argument, a `Function`. Its name is that function's.
One that returns False has changed nothing, so the analyses that are cached on the function stay.
"""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Concatenate, ParamSpec, TypeVar

from weftcl.compiler.errors import BuildError
from weftcl.compiler.ir.printer import print_function
from weftcl.compiler.ir.values import Function
from weftcl.compiler.ir.verify import InvalidFunctionError, verify

Observer = Callable[[str, str], None]
"""Gets the name of a pass or a stage, and the text that it left."""

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class PassRunner:
    def __init__(
        self, observe: Observer | None = None, strict: bool = False, skipped: Collection[str] = ()
    ) -> None:
        """A `strict` runner verifies after each pass, and its caller hides no pass's failure."""
        self.observe = observe
        self.strict = strict or observe is not None
        self.skipped = skipped
        self.seconds: defaultdict[str, float] = defaultdict(float)
        """By pass or stage, in the order of their first runs."""

    @classmethod
    def from_environment(cls) -> "PassRunner":
        skipped = os.environ.get("WEFTCL_SKIP_PASSES", "").split(",")
        return cls(strict=os.environ.get("WEFTCL_STRICT") == "1", skipped=skipped)

    def run(
        self,
        step: Callable[Concatenate[Function, _Arguments], _Result],
        function: Function,
        /,
        *args: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Result:
        """Run a pass that later ones depend on."""
        name = step.__name__
        if name in self.skipped:
            raise BuildError(f"error: the pass {name} cannot be skipped: later passes need it")
        with self.timing(name):
            result = step(function, *args, **keywords)
        if result is not False:
            function.analyses.clear()
            self.inspect(name, function)
        return result

    def optimize(
        self,
        step: Callable[Concatenate[Function, _Arguments], _Result],
        function: Function,
        /,
        *args: _Arguments.args,
        **keywords: _Arguments.kwargs,
    ) -> _Result | None:
        """Run a pass that only gains speed, or return None if it is to be skipped."""
        if step.__name__ in self.skipped:
            self.seconds.setdefault(step.__name__, 0)
            return None
        return self.run(step, function, *args, **keywords)

    def inspect(self, name: str, function: Function) -> None:
        """Show and verify a function that the pass or stage `name` has made."""
        if self.observe:
            self.observe(name, print_function(function))
        if self.strict:
            try:
                verify(function)
            except InvalidFunctionError as fault:
                raise InvalidFunctionError(f"after {name}: {fault}") from None

    @contextmanager
    def timing(self, name: str) -> Iterator[None]:
        """For a stage that is not a pass over one function, such as a run of LLVM."""
        start = time.perf_counter()
        try:
            yield
        finally:
            self.seconds[name] += time.perf_counter() - start
