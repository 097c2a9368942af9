"""Host memory in which a stray access crashes."""

import ctypes
import mmap

_PROT_NONE = 0


def between_guard_pages(size):
    """A view of the whole pages that hold `size` bytes. The page on each side is unreadable."""
    page = mmap.PAGESIZE
    mapping = memoryview(mmap.mmap(-1, (-(-size // page) + 2) * page))
    for guard in (mapping[:page], mapping[-page:]):
        address = ctypes.byref(ctypes.c_char.from_buffer(guard))
        if ctypes.CDLL(None).mprotect(address, ctypes.c_size_t(page), _PROT_NONE):
            raise OSError("mprotect failed")
    return mapping[page:-page]
