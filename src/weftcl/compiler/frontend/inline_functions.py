"""Get the code of `inline` functions that clang leaves out.

In C99 such a function needs a second definition, which programs never give. Clang still writes its
body where it expects to inline it, but not for a kernel, nor with the attribute `noinline`.
GNU C's older rule always writes it. That is kept for a second run, as it makes large headers slow.
"""

import re
from collections.abc import Iterable
from itertools import chain

from weftcl.compiler import builtins
from weftcl.compiler.frontend.invocation import Invocation
from weftcl.compiler.llvm.bitcode import take_embedded
from weftcl.compiler.llvm.symbols import function_symbols, make_weak

_INLINE_KERNELS = (rb"inline_*\s+_*kernel\b", rb"kernel\s+(?:void\s+)?_*inline")
"""One pattern for both would have no fixed start, and be slow on headers of megabytes."""


def define_inline_functions(
    invocation: Invocation, text: str, headers: Iterable[bytes]
) -> str | None:
    """None if `text`, which the invocation gave, lacks none. `headers` are what it included."""
    first = function_symbols(text)
    lacks_function = not all(map(builtins.is_provided, first.declared))
    sources = chain([invocation.source], headers)
    if first.kernels and not lacks_function and not any(map(_has_inline_kernel, sources)):
        return None
    again = invocation.with_arguments("-fgnu89-inline").run()
    if again.returncode:
        return None
    complete, _ = take_embedded(again.stdout)
    second = function_symbols(complete)
    gained = (second.defined & first.declared) | (second.kernels - first.kernels)
    if not gained:
        return None
    # Each unit that includes such a function now defines it.
    return make_weak(complete, second.defined - first.defined)


def _has_inline_kernel(source: bytes) -> bool:
    return b"inline" in source and any(re.search(form, source) for form in _INLINE_KERNELS)
