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

_INLINE_KERNEL = rb"inline_*\s+_*kernel\b|kernel\s+(?:void\s+)?_*inline"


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
    """Headers can have megabytes, in which a plain search is much the faster."""
    return b"kernel" in source and b"inline" in source and bool(re.search(_INLINE_KERNEL, source))
