"""The analyses of a function, each computed once between two passes that change it."""

from collections.abc import Callable, Hashable, Mapping
from typing import TypeVar

from weftcl.compiler.analysis.addresses import Addresses
from weftcl.compiler.analysis.divergence import Divergence
from weftcl.compiler.ir.cfg import Graph
from weftcl.compiler.ir.types import I32
from weftcl.compiler.ir.values import Function, Value

_Result = TypeVar("_Result")


class Analyses:
    """The results live on the function, where the pass runner drops them."""

    def __init__(
        self,
        function: Function,
        sources: Mapping[Value, int],
        lane: Value | None = None,
        address_bits: int = 32,
        zeros: Mapping[Value, int] = {},
    ):
        """`sources` has the parameters that vary, and `lane` is the one that numbers the lanes."""
        self.function, self.sources, self.lane = function, sources, lane or Value(I32)
        self.address_bits, self.zeros = address_bits, zeros

    @property
    def graph(self) -> Graph:
        return self._cached(Graph, lambda: Graph(self.function))

    def divergence(self, branch_axes: int = 0) -> Divergence:
        """With no `branch_axes`, it is for linearized code, or for values outside of branches."""
        key = self, Divergence, branch_axes
        return self._cached(key, lambda: Divergence(self.graph, self.sources, branch_axes))

    def addresses(self, branch_axes: int = 0) -> Addresses:
        key, bits = (self, Addresses, branch_axes), self.address_bits
        return self._cached(
            key, lambda: Addresses(self.divergence(branch_axes), self.lane, bits, self.zeros)
        )

    def _cached(self, key: Hashable, compute: Callable[[], _Result]) -> _Result:
        if key not in self.function.analyses:
            self.function.analyses[key] = compute()
        result: _Result = self.function.analyses[key]
        return result
