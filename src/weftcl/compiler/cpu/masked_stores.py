"""Keep LLVM 22 from joining a truncation with a masked store.

With AVX-512 it makes one instruction of the two. If the mask then turns out to have a single lane,
it stores that lane at its old width, over its neighbours (llvm/llvm-project#179489). A second use
of the value prevents the join, and costs no instruction.
"""

import re

_NARROW_STORE = (
    rb"\n  (?:tail )?call void @llvm\.masked\.store[\w.]*\((<\d+ x i(?:8|16|32)>) (%[\w.]+),.*"
)
_DECLARATION = b"\ndeclare void @llvm.fake.use(...)"


def keep_truncations_apart(text: bytes) -> bytes:
    if b"@llvm.masked.store" not in text:
        return text
    text, count = re.subn(_NARROW_STORE, rb"\g<0>\n  call void (...) @llvm.fake.use(\1 \2)", text)
    return text + _DECLARATION + b"\n" if count and _DECLARATION not in text else text
