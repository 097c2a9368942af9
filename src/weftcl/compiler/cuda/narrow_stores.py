"""Cut a register down before a store that is narrower than it.

LLVM leaves that to the store, as PTX allows. But if floating-point arithmetic filled the register,
NVIDIA's assembler (13.0) stores its value as an integer, and not its low bits.
"""

import re

_STORE = re.compile(rb"^\t(st\.\S*[bsu](8|16|32)\s+\[[^]]*\]), (.*);$", re.MULTILINE)
_REGISTER = re.compile(rb"%(rs|r|rd)\d+")
_BITS = {b"rs": 16, b"r": 32, b"rd": 64}


def narrow_stores(ptx: bytes) -> bytes:
    return _STORE.sub(_narrow, ptx)


def _narrow(store: re.Match[bytes]) -> bytes:
    bits = int(store[2])
    cuts: list[bytes] = []

    def cut(register: re.Match[bytes]) -> bytes:
        wide = _BITS[register[1]]
        if wide <= bits:
            return register[0]
        low = b"%%low%d" % len(cuts)
        cuts.append(
            b".reg .u%d %s; cvt.u%d.u%d %s, %s;" % (bits, low, bits, wide, low, register[0])
        )
        return low

    values = _REGISTER.sub(cut, store[3])
    return b"\t{ %s %s, %s; }" % (b" ".join(cuts), store[1], values) if cuts else store[0]
