// NVIDIA's driver: the functions that we call, and what their failures mean in OpenCL.
#pragma once

#include "support/error.h"

namespace weftcl::cuda {

using Result = int;
using Address = uint64_t;
using StreamHandle = struct CUstream_st*;
using EventHandle = struct CUevent_st*;
using ModuleHandle = struct CUmod_st*;
using FunctionHandle = struct CUfunc_st*;
using ContextHandle = struct CUctx_st*;
using GraphHandle = struct CUgraph_st*;
using ExecutableHandle = struct CUgraphExec_st*;

inline constexpr Result OUT_OF_MEMORY = 2, NOT_INITIALIZED = 3, NOT_READY = 600;

/// The values of CUdevice_attribute.
enum class Attribute : int {
    REGISTERS_PER_BLOCK = 12,
    CLOCK_KHZ = 13,
    OVERLAP = 15,
    MULTIPROCESSORS = 16,
    KERNEL_TIMEOUT = 17,
    INTEGRATED = 18,
    ECC = 32,
    PCI_BUS = 33,
    PCI_DEVICE = 34,
    L2_BYTES = 38,
    THREADS_PER_MULTIPROCESSOR = 39,
    COPY_ENGINES = 40,
    PCI_DOMAIN = 50,
    MAJOR = 75,
    MINOR = 76,
    CONCURRENT_MANAGED_ACCESS = 89,
    MOST_SHARED_BYTES = 97,
};

/// The values of CUfunction_attribute.
enum class KernelAttribute : int { LOCAL_BYTES = 3, REGISTERS = 4, MOST_DYNAMIC_SHARED_BYTES = 8 };

/// CUlaunchAttribute, with the one value that we use.
struct LaunchAttribute {
    int id;
    alignas(8) int value;
    std::byte rest[60];
};

/// CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION: the GPU may set the kernel up while the
/// one before it ends. Our code for these cards waits for that one by itself.
inline constexpr LaunchAttribute OVERLAPS{.id = 6, .value = 1};
inline constexpr int OLDEST_TO_OVERLAP = 90;

/// CUlaunchConfig.
struct LaunchConfiguration {
    unsigned blocks[3], threads[3], shared_bytes;
    StreamHandle stream;
    const LaunchAttribute* attributes;
    unsigned attribute_count;
};

/// CUDA_MEMCPY2D, between addresses of any kind.
struct RowCopy {
    struct End {
        size_t x = 0, y = 0;
        int kind = 4;  // CU_MEMORYTYPE_UNIFIED
        void* host = nullptr;
        Address address;
        void* array = nullptr;
        size_t pitch;
    };
    End from, to;
    size_t width, rows;
};

/// A function of libcuda, which is looked up at its first call.
template <class... Parameters> class Function {
public:
    constexpr Function(const char* name) : name(name) {}

    Result operator()(Parameters... arguments) const;

    const char* const name;

private:
    mutable std::atomic<void*> address_{nullptr};
};

/// False if the machine has no libcuda.
bool load_library();
/// Null if the library lacks it.
void* find_function(const char* name);
/// Whether this is a fork of the process that loaded it. Another thread may then have held one of
/// its locks, so that a call would never return.
bool is_library_inherited();

template <class... Parameters>
Result Function<Parameters...>::operator()(Parameters... arguments) const {
    constexpr Result NOT_FOUND = 500;
    if (is_library_inherited()) return NOT_INITIALIZED;
    void* address = address_.load(std::memory_order_relaxed);
    if (!address) address_.store(address = find_function(name), std::memory_order_relaxed);
    return address ? reinterpret_cast<Result (*)(Parameters...)>(address)(arguments...) : NOT_FOUND;
}

// clang-format off
namespace cu {
inline constinit Function<int*> driver_version{"cuDriverGetVersion"};
inline constinit Function<unsigned> init{"cuInit"};
inline constinit Function<Result, const char**> error_text{"cuGetErrorString"};
inline constinit Function<int*> device_count{"cuDeviceGetCount"};
inline constinit Function<int*, int> device_at{"cuDeviceGet"};
inline constinit Function<char*, int, int> device_name{"cuDeviceGetName"};
inline constinit Function<char*, int> device_uuid{"cuDeviceGetUuid_v2"};
inline constinit Function<int*, Attribute, int> device_attribute{"cuDeviceGetAttribute"};
inline constinit Function<size_t*, int> device_memory{"cuDeviceTotalMem_v2"};

inline constinit Function<ContextHandle*, int> retain_context{"cuDevicePrimaryCtxRetain"};
inline constinit Function<ContextHandle*> current_context{"cuCtxGetCurrent"};
inline constinit Function<ContextHandle> set_context{"cuCtxSetCurrent"};
inline constinit Function<ContextHandle> push_context{"cuCtxPushCurrent_v2"};
inline constinit Function<ContextHandle*> pop_context{"cuCtxPopCurrent_v2"};
inline constinit Function<> wait_for_context{"cuCtxSynchronize"};

inline constinit Function<StreamHandle*, unsigned> create_stream{"cuStreamCreate"};
inline constinit Function<StreamHandle> query_stream{"cuStreamQuery"};
inline constinit Function<StreamHandle> wait_for_stream{"cuStreamSynchronize"};
inline constinit Function<StreamHandle, EventHandle, unsigned> follow_event{"cuStreamWaitEvent"};
inline constinit Function<StreamHandle, Address, uint64_t, unsigned> write_word{"cuStreamWriteValue64_v2"};
inline constinit Function<EventHandle*, unsigned> create_event{"cuEventCreate"};
inline constinit Function<EventHandle, StreamHandle> record_event{"cuEventRecord"};
inline constinit Function<EventHandle> query_event{"cuEventQuery"};
inline constinit Function<float*, EventHandle, EventHandle> elapsed_time{"cuEventElapsedTime"};

inline constinit Function<Address*, size_t> allocate{"cuMemAlloc_v2"};
inline constinit Function<Address*, size_t, unsigned> allocate_managed{"cuMemAllocManaged"};
inline constinit Function<Address> free{"cuMemFree_v2"};
inline constinit Function<void**, size_t, unsigned> allocate_pinned{"cuMemHostAlloc"};
inline constinit Function<void*> free_pinned{"cuMemFreeHost"};
inline constinit Function<void*, size_t, unsigned> pin{"cuMemHostRegister_v2"};
inline constinit Function<void*> unpin{"cuMemHostUnregister"};
inline constinit Function<void*, int, Address> pointer_attribute{"cuPointerGetAttribute"};
inline constinit Function<Address, Address, size_t, StreamHandle> copy{"cuMemcpyAsync"};
inline constinit Function<const RowCopy*, StreamHandle> copy_rows{"cuMemcpy2DAsync_v2"};
inline constinit Function<Address, uint8_t, size_t, StreamHandle> fill_8{"cuMemsetD8Async"};
inline constinit Function<Address, uint16_t, size_t, StreamHandle> fill_16{"cuMemsetD16Async"};
inline constinit Function<Address, uint32_t, size_t, StreamHandle> fill_32{"cuMemsetD32Async"};

inline constinit Function<ModuleHandle*, const void*, unsigned, int*, void**> load_module{"cuModuleLoadDataEx"};
inline constinit Function<ModuleHandle> unload_module{"cuModuleUnload"};
inline constinit Function<FunctionHandle*, ModuleHandle, const char*> find_kernel{"cuModuleGetFunction"};
inline constinit Function<int*, KernelAttribute, FunctionHandle> kernel_attribute{"cuFuncGetAttribute"};
inline constinit Function<FunctionHandle, KernelAttribute, int> set_kernel_attribute{"cuFuncSetAttribute"};
inline constinit Function<int*, FunctionHandle, int, size_t> resident_blocks{"cuOccupancyMaxActiveBlocksPerMultiprocessor"};
inline constinit Function<const LaunchConfiguration*, FunctionHandle, void**, void**> launch{"cuLaunchKernelEx"};

inline constinit Function<StreamHandle, int> begin_capture{"cuStreamBeginCapture_v2"};
inline constinit Function<StreamHandle, GraphHandle*> end_capture{"cuStreamEndCapture"};
inline constinit Function<ExecutableHandle*, GraphHandle, uint64_t> instantiate{"cuGraphInstantiateWithFlags"};
inline constinit Function<GraphHandle> destroy_graph{"cuGraphDestroy"};
inline constinit Function<ExecutableHandle, StreamHandle> launch_graph{"cuGraphLaunch"};
inline constinit Function<ExecutableHandle> destroy_executable{"cuGraphExecDestroy"};
}  // namespace cu
// clang-format on

std::string describe(Result result);

/// One GPU's primary context, which CuPy and PyTorch use too.
///
/// Each call runs in it, and gives the thread its own context back.
class Context : Pinned {
public:
    /// `is_default` says that CUDA's runtime could give a thread no other context than this.
    Context(int device, std::string name, bool is_default)
        : device(device), name(std::move(name)), is_default_(is_default) {}

    /// Joins it, for the rest of the process.
    void open();
    int ask(Attribute attribute) const;

    template <class Callee, class... Arguments>
    Result attempt(const Callee& function, Arguments... arguments) const {
        bool has_pushed = enter();
        Result result = function(arguments...);
        if (ContextHandle ours; has_pushed) cu::pop_context(&ours);
        return result;
    }
    template <class Callee, class... Arguments>
    void call(const Callee& function, Arguments... arguments) const {
        if (Result result = attempt(function, arguments...)) throw error(function.name, result);
    }
    Error error(std::string_view action, Result result) const;

    const int device;
    const std::string name;

private:
    bool enter() const;

    const bool is_default_;
    std::atomic<ContextHandle> handle_{nullptr};
    mutable std::atomic<bool> has_faulted_{false};
};

}  // namespace weftcl::cuda
