#include "checking/sparse_memory.h"

#include <sys/mman.h>

#include "support/error.h"

namespace weftcl::checking {

SparseMemory::SparseMemory(uint64_t size) : size_(size) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (pages == MAP_FAILED)
        fail(CL_OUT_OF_HOST_MEMORY, "the system refused the {} bytes that checking needs", size);
    madvise(pages, size, MADV_HUGEPAGE);  // Otherwise page faults take most of the time.
    data_ = static_cast<std::byte*>(pages);
}

SparseMemory::~SparseMemory() { munmap(data_, size_); }

}  // namespace weftcl::checking
