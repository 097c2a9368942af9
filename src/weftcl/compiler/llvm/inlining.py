"""Choose the program's functions that stay out of line, so that code grows with the source.

Inlining gives the best code: constants reach the callee, and private arrays become registers. But
it copies a function once for each path through the call tree, so it has a budget.
"""

from collections import Counter

from weftcl.compiler.llvm.outline import SYMBOL, Outline
from weftcl.compiler.llvm.pattern import Pattern

_CALL = Pattern(rf"call [^@\n]*({SYMBOL})\(")
_WORK = Pattern(r"\n  (?!store |ret |br label|\S+ = (?:load|alloca) |.*@llvm\.lifetime| )")
"""An instruction that is likely to outlive the promotion of variables to registers."""
_NEEDS_KERNEL = Pattern(r"barrier|work_group_|sub_group_|wait_group|printf|image|sampler")
_ASK_ADDRESS_SPACE = ("to_global", "to_local", "to_private", "get_fence")
_PLAIN_NAME = Pattern(r"@[\w.]+\Z")
_BUILTIN_SIZE = 4
_LEAST_SIZE = 24
"""A smaller function is hardly longer than a call of it."""
_MAX_FUNCTION_SIZE = 6000
"""LLVM's time grows faster than a function does, so even one that is called once may stay."""


def choose_callees(text: str, kernel: str, growth: int) -> list[str]:
    """`growth` is the most instructions that copies of functions may add."""
    if text.count("\ndefine ") <= 2 or any(name in text for name in _ASK_ADDRESS_SPACE):
        return []
    tree = _CallTree(Outline(text), kernel)
    kept: set[str] = set()
    while True:
        sizes, copies = tree.sizes(kept), tree.copies(kept)
        candidates = [each for each in tree.free if each not in kept and sizes[each] >= _LEAST_SIZE]
        savings = {each: (copies[each] - 1) * sizes[each] for each in candidates}
        grown = sum((copies[each] - 1) * size for each, size in tree.own_sizes.items())
        if grown > growth and any(savings.values()):
            kept.add(max(savings, key=savings.__getitem__))
        elif large := tree.largest_part(kept, sizes, candidates, max(_MAX_FUNCTION_SIZE, growth)):
            kept.add(large)
        else:
            return sorted(symbol[1:] for symbol in kept)


class _CallTree:
    def __init__(self, outline: Outline, kernel: str) -> None:
        self.root = outline.kernels[kernel]
        self.calls: dict[str, Counter[str]] = {}
        """For each function, after those that it calls."""
        self.own_sizes: dict[str, int] = {}
        bound = set()
        for symbol in outline.reachable([self.root]):
            function = outline.functions.get(symbol)
            if not function:
                continue
            if not function.source:
                bound.update([symbol] if _NEEDS_KERNEL.search(symbol) else [])
                continue
            called = Counter(_CALL.findall(function.source))
            self.calls[symbol] = Counter({c: n for c, n in called.items() if c in self.calls})
            builtins = sum(n for callee, n in called.items() if callee.startswith("@_Z"))
            self.own_sizes[symbol] = len(_WORK.findall(function.source)) + _BUILTIN_SIZE * builtins
            if not bound.isdisjoint(called):
                bound.add(symbol)
        bound |= {self.root, *self.calls[self.root]}  # Clang puts a kernel's body in a function.
        self.free = [each for each in self.calls if each not in bound and _PLAIN_NAME.match(each)]
        """The functions that need not be part of the kernel."""

    def sizes(self, kept: set[str]) -> dict[str, int]:
        """Of each function, with all that is inlined into it."""
        sizes: dict[str, int] = {}
        for symbol, calls in self.calls.items():
            inlined = (
                count * sizes[callee] for callee, count in calls.items() if callee not in kept
            )
            sizes[symbol] = self.own_sizes[symbol] + sum(inlined)
        return sizes

    def copies(self, kept: set[str]) -> Counter[str]:
        copies = Counter([self.root, *kept])
        for symbol, calls in reversed(self.calls.items()):
            for callee, count in calls.items():
                copies[callee] += 0 if callee in kept else count * copies[symbol]
        return copies

    def largest_part(
        self, kept: set[str], sizes: dict[str, int], candidates: list[str], limit: int
    ) -> str | None:
        """The largest callee of the innermost function that has grown past a limit."""
        for symbol, calls in self.calls.items():
            if sizes[symbol] > limit and (parts := [each for each in candidates if each in calls]):
                return max(parts, key=lambda part: calls[part] * sizes[part])
        return None
