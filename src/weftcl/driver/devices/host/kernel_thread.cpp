#include "devices/host/kernel_thread.h"

#include <pthread.h>
#include <sys/mman.h>

#include "generated/layouts.h"
#include "support/error.h"

namespace weftcl::host {
namespace {

constexpr size_t SMALLEST_SCRATCH = 1 << 20, LARGEST_IDLE_SCRATCH = 16 << 20;

#if defined(__x86_64__)
constexpr uint64_t KERNEL_CONTROL = 0x1F80, FLUSH_DENORMALS = 0x8040;  // MXCSR.FTZ and DAZ
constexpr uint64_t STICKY_FLAGS = 0x3F;
uint64_t fp_control() { return __builtin_ia32_stmxcsr(); }
void set_fp_control(uint64_t bits) { __builtin_ia32_ldmxcsr(unsigned(bits)); }
#elif defined(__aarch64__)
constexpr uint64_t KERNEL_CONTROL = 0, FLUSH_DENORMALS = 1 << 24;  // FPCR.FZ
constexpr uint64_t STICKY_FLAGS = 0;
uint64_t fp_control() {
    uint64_t bits;
    __asm__ volatile("mrs %0, fpcr" : "=r"(bits));
    return bits;
}
void set_fp_control(uint64_t bits) { __asm__ volatile("msr fpcr, %0" : : "r"(bits)); }
#else
#error "WeftCL runs on x86-64 and AArch64"
#endif

/// It has no destructor, because exit handlers run after those of the main thread.
struct Thread {
    std::byte* scratch;
    size_t scratch_bytes;
    uintptr_t stack_low, stack_high;

    void drop_scratch() {
        if (scratch) munmap(scratch, scratch_bytes);
        scratch = nullptr;
        scratch_bytes = 0;
    }

    void grow_scratch(size_t bytes) {
        static const pthread_key_t owner = [] {
            pthread_key_t key = 0;
            pthread_key_create(&key,
                               [](void* self) { static_cast<Thread*>(self)->drop_scratch(); });
            return key;
        }();
        drop_scratch();
        bytes = std::max(bytes, SMALLEST_SCRATCH);
        void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (pages == MAP_FAILED)
            fail(CL_OUT_OF_RESOURCES, "the system refused the {} bytes that a kernel runs in",
                 bytes);
        scratch = static_cast<std::byte*>(pages);
        scratch_bytes = bytes;
        pthread_setspecific(owner, this);
    }

    void find_stack() {
        stack_low = 1;
        pthread_attr_t attributes;
        if (pthread_getattr_np(pthread_self(), &attributes) != 0) return;
        void* low = nullptr;
        size_t bytes = 0;
        pthread_attr_getstack(&attributes, &low, &bytes);
        pthread_attr_destroy(&attributes);
        stack_low = reinterpret_cast<uintptr_t>(low);
        stack_high = stack_low + bytes;
    }
};

thread_local Thread this_thread;

}  // namespace

KernelScope::KernelScope(Bytes launch_block, uint64_t arena_bytes, bool flushes_denormals) {
    Thread& thread = this_thread;
    size_t block_bytes = round_up(launch_block.size(), ALIGNMENT);
    if (block_bytes + arena_bytes > thread.scratch_bytes)
        thread.grow_scratch(block_bytes + arena_bytes);
    block = thread.scratch;
    arena = block + block_bytes;
    std::memcpy(block, launch_block.data(), launch_block.size());

    // Writing the register takes longer than a brief kernel, and is seldom needed.
    programs_control_ = fp_control();
    uint64_t wanted = KERNEL_CONTROL | (flushes_denormals ? FLUSH_DENORMALS : 0) |
                      (programs_control_ & STICKY_FLAGS);
    if (wanted != programs_control_) set_fp_control(wanted);
}

KernelScope::~KernelScope() {
    if (fp_control() != programs_control_) set_fp_control(programs_control_);
}

bool has_stack_for_kernels() {
    Thread& thread = this_thread;
    if (!thread.stack_low) thread.find_stack();
    // A coroutine's stack, whose size we cannot know, lies outside these bounds.
    auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
    return here > thread.stack_low + 2 * protocol::launch::STACK_BYTES && here < thread.stack_high;
}

void trim_scratch() {
    if (this_thread.scratch_bytes > LARGEST_IDLE_SCRATCH) this_thread.drop_scratch();
}

}  // namespace weftcl::host
