// Stands in for libcuda.so.1, with one card that is too old and one that runs PTX on the host.
//
// Each stream is a thread. The host cannot touch device memory, and every transfer is checked, so
// what the real driver would let pass by luck fails here.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "ptx.hpp"

namespace {

enum { INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_CONTEXT = 201 };
enum { INVALID_PTX = 218, NOT_FOUND = 500, NOT_READY = 600, CAPTURE_UNSUPPORTED = 900 };
constexpr uint64_t DEVICE_BIT = 1ul << 54, MEMORY_BYTES = 1ul << 30, MOST_SHARED_BYTES = 227 << 10;

using Clock = std::chrono::steady_clock;
using Work = std::function<void()>;
using Graph = std::vector<Work>;

struct Stream {
    std::deque<Work> work;
    std::unique_ptr<Graph> capture;
};

// One recording of an event.
using Mark = std::shared_ptr<std::atomic<Clock::time_point>>;

struct State {
    std::mutex mutex;
    std::condition_variable has_changed;
    std::vector<Stream *> streams;
    ptx::Memory memory;
    uint64_t device_bytes = 0;
    std::map<std::string, long> calls;
    std::atomic<int> fault = 0;
    pid_t process = getpid();
} &state = *new State;

thread_local std::vector<void *> contexts;

int setting(const char *name, int otherwise) { return getenv(name) ? atoi(getenv(name)) : otherwise; }

int refusal(const char *call)
{
    if (getpid() != state.process)
        abort();  // The real driver may hang here.
    std::lock_guard lock(state.mutex);
    state.calls[call]++;
    return contexts.empty() ? INVALID_CONTEXT : state.fault.load();
}
#define ENTER \
    if (int refused = refusal(__func__)) \
    return refused

void serve(Stream *stream)
{
    auto delay = std::chrono::microseconds(setting("EMULATOR_DELAY_US", 0));
    for (std::unique_lock lock(state.mutex);; state.has_changed.notify_all()) {
        state.has_changed.wait(lock, [&] { return !stream->work.empty(); });
        Work &work = stream->work.front();
        lock.unlock();
        std::this_thread::sleep_for(delay);
        work();
        lock.lock();
        stream->work.pop_front();
    }
}

int enqueue(Stream *stream, Work work)
{
    std::lock_guard lock(state.mutex);
    if (stream->capture)
        stream->capture->push_back(work);
    else
        stream->work.push_back(work);
    state.has_changed.notify_all();
    return 0;
}

template <class Condition> int wait_until(Condition condition)
{
    std::unique_lock lock(state.mutex);
    state.has_changed.wait(lock, condition);
    return state.fault;
}

int wait_for_all()
{
    return wait_until([] { return std::ranges::all_of(state.streams, [](Stream *s) { return s->work.empty(); }); });
}

// Where bytes that CUDA knows of really are, or null.
char *locate(uint64_t address, size_t size)
{
    std::lock_guard lock(state.mutex);
    auto after = state.memory.upper_bound(address);
    if (after == state.memory.begin() || address - (--after)->first + size > after->second.size)
        return nullptr;
    return after->second.data + (address - after->first);
}

int allocate(uint64_t *address, size_t size, uint64_t bit)
{
    std::lock_guard lock(state.mutex);
    if (size > MEMORY_BYTES - state.device_bytes)
        return OUT_OF_MEMORY;
    char *data = static_cast<char *>(aligned_alloc(512, (size + 511) & ~511ul));
    memset(data, 0x5A, std::min<size_t>(size, 1 << 20));
    state.device_bytes += bit ? size : 0;
    state.memory[*address = uint64_t(data) | bit] = {data, size};
    return 0;
}

int forget(uint64_t address, bool is_ours)
{
    wait_for_all();
    std::lock_guard lock(state.mutex);
    auto entry = state.memory.extract(address);
    if (!entry)
        return INVALID_VALUE;
    state.device_bytes -= address & DEVICE_BIT ? entry.mapped().size : 0;
    free(is_ours ? entry.mapped().data : nullptr);
    return 0;
}

int copy(Stream *stream, uint64_t to, size_t to_pitch, uint64_t from, size_t from_pitch, size_t width, size_t rows)
{
    size_t read_bytes = (rows - 1) * from_pitch + width;
    char *target = locate(to, (rows - 1) * to_pitch + width), *source = locate(from, read_bytes);
    if ((!target && to & DEVICE_BIT) || (!source && from & DEVICE_BIT) || to_pitch < width || from_pitch < width)
        return INVALID_VALUE;
    if (stream->capture && !(source && target))
        return CAPTURE_UNSUPPORTED;
    // CUDA reads pageable memory during the call, and returns only once it has written such memory.
    std::string staged((char *)from, source ? 0 : read_bytes);
    enqueue(stream, [=] {
        for (size_t y = 0; y < rows; y++)
            memcpy((target ? target : (char *)to) + y * to_pitch, (source ? source : staged.data()) + y * from_pitch, width);
    });
    return target ? 0 : wait_until([&] { return stream->work.empty(); });
}

template <class Word> int fill(uint64_t address, Word value, size_t count, Stream *stream)
{
    auto words = reinterpret_cast<Word *>(locate(address, count * sizeof value));
    return !words || address % sizeof value ? INVALID_VALUE : enqueue(stream, [=] { std::fill_n(words, count, value); });
}

struct RowCopy {
    struct {
        uint64_t before[4], address, array, pitch;
    } from, to;
    size_t width, rows;
};

struct LaunchConfiguration {
    ptx::Size blocks, threads;
    unsigned shared_bytes;
    Stream *stream;
};

} // namespace

extern "C" {

// For tests: how often a function that needs a context has been called.
long emulator_calls(const char *name) { return std::lock_guard(state.mutex), state.calls[name]; }

int cuDriverGetVersion(int *version) { return *version = setting("EMULATOR_VERSION", 12010), 0; }
int cuInit(unsigned) { return setting("EMULATOR_INIT", 0); }
int cuGetErrorString(int, const char **text) { return *text = "the emulator says no", 0; }
int cuDeviceGetCount(int *count) { return *count = 1 + setting("EMULATOR_CARDS", 1), 0; }
int cuDeviceGet(int *device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetName(char *name, int room, int device) { return snprintf(name, room, device ? "Emulated Card" : "Old Card"), 0; }
int cuDeviceGetUuid_v2(char *uuid, int device) { return memset(uuid, device, 16), 0; }
int cuDeviceTotalMem_v2(size_t *bytes, int) { return *bytes = MEMORY_BYTES, 0; }

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    std::map<int, int> values{{16, 4}, {39, 2048}, {75, device ? 9 : 6}, {76, !device}, {97, MOST_SHARED_BYTES}};
    return *value = values.emplace(attribute, 1).first->second, 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device)
{
    if (getpid() != state.process)
        abort();  // The real driver may hang here.
    std::lock_guard lock(state.mutex);
    state.calls[__func__]++;
    return *context = (void *)intptr_t(device), setting("EMULATOR_CONTEXT", 0);
}
int cuCtxGetCurrent(void **context) { return *context = contexts.empty() ? nullptr : contexts.back(), 0; }
int cuCtxPushCurrent_v2(void *context) { return contexts.push_back(context), 0; }
int cuCtxPopCurrent_v2(void **context) { return *context = contexts.back(), contexts.pop_back(), 0; }
int cuCtxSynchronize() { ENTER; return wait_for_all(); }

int cuStreamCreate(Stream **stream, unsigned)
{
    ENTER;
    std::lock_guard lock(state.mutex);
    std::thread(serve, *stream = state.streams.emplace_back(new Stream)).detach();
    return 0;
}
// The handle 1 is the default stream. Only events and fills take it.
static Stream *resolved(Stream *stream)
{
    static Stream *const fallback = [](Stream *made) { return cuStreamCreate(&made, 0), made; }(nullptr);
    return stream == (Stream *)1 ? fallback : stream;
}
int cuStreamSynchronize(Stream *stream) { ENTER; return wait_until([&] { return stream->work.empty(); }); }
int cuStreamQuery(Stream *stream)
{
    ENTER;
    std::this_thread::yield();
    std::lock_guard lock(state.mutex);
    return stream->capture ? int(CAPTURE_UNSUPPORTED) : stream->work.empty() ? state.fault.load() : NOT_READY;
}

int cuStreamWriteValue64_v2(Stream *stream, std::atomic<uint64_t> *word, uint64_t value, unsigned)
{
    ENTER;
    return enqueue(stream, [=] { state.fault ? void() : word->store(value); });
}

int cuEventCreate(Mark **event, unsigned) { ENTER; return *event = new Mark, 0; }
int cuEventRecord(Mark *event, Stream *stream)
{
    ENTER;
    stream = resolved(stream);
    *event = std::make_shared<Mark::element_type>();
    return stream->capture ? CAPTURE_UNSUPPORTED : enqueue(stream, [mark = *event] { *mark = Clock::now(); });
}
int cuEventQuery(Mark *event)
{
    ENTER;
    std::this_thread::yield();
    return (*event)->load() == Clock::time_point() ? NOT_READY : state.fault.load();
}
int cuEventElapsedTime(float *milliseconds, Mark *start, Mark *end)
{
    *milliseconds = std::chrono::duration<float, std::milli>((*end)->load() - (*start)->load()).count();
    return std::max(cuEventQuery(start), cuEventQuery(end));
}
int cuStreamWaitEvent(Stream *stream, Mark *event, unsigned)
{
    ENTER;
    return enqueue(resolved(stream), [mark = *event] { wait_until([&] { return mark->load() != Clock::time_point(); }); });
}

int cuMemAlloc_v2(uint64_t *address, size_t size) { ENTER; return allocate(address, size, DEVICE_BIT); }
int cuMemAllocManaged(uint64_t *address, size_t size, unsigned) { ENTER; return allocate(address, size, 0); }
int cuMemHostAlloc(uint64_t *address, size_t size, unsigned) { ENTER; return allocate(address, size, 0); }
int cuMemFree_v2(uint64_t address) { ENTER; return forget(address, true); }
int cuMemFreeHost(uint64_t address) { ENTER; return forget(address, true); }
int cuMemHostUnregister(uint64_t address) { ENTER; return forget(address, false); }
int cuMemHostRegister_v2(char *data, size_t size, unsigned)
{
    ENTER;
    std::lock_guard lock(state.mutex);
    return state.memory.emplace(uint64_t(data), ptx::Region{data, size}).second ? 0 : INVALID_VALUE;
}
int cuPointerGetAttribute(unsigned *kind, int, uint64_t address)
{
    return *kind = address & DEVICE_BIT ? 2 : 1, locate(address, 1) ? 0 : INVALID_VALUE;
}

int cuMemcpyAsync(uint64_t to, uint64_t from, size_t size, Stream *stream) { ENTER; return copy(stream, to, size, from, size, size, 1); }
int cuMemcpy2DAsync_v2(const RowCopy *c, Stream *stream)
{
    ENTER;
    return copy(stream, c->to.address, c->to.pitch, c->from.address, c->from.pitch, c->width, c->rows);
}
int cuMemsetD8Async(uint64_t address, uint8_t value, size_t count, Stream *stream) { ENTER; return fill(address, value, count, stream); }
int cuMemsetD16Async(uint64_t address, uint16_t value, size_t count, Stream *stream) { ENTER; return fill(address, value, count, stream); }
int cuMemsetD32Async(uint64_t address, uint32_t value, size_t count, Stream *stream) { ENTER; return fill(address, value, count, resolved(stream)); }

int cuModuleLoadDataEx(ptx::Module **module, const char *text, unsigned, int *, void **values)
try {
    ENTER;
    return *module = new ptx::Module(text), 0;
} catch (const std::exception &error) {
    snprintf((char *)values[0], size_t(values[1]), "%s", error.what());
    return INVALID_PTX;
}
int cuModuleUnload(ptx::Module *module) { ENTER; return delete module, 0; }
int cuModuleGetFunction(ptx::Function **function, ptx::Module *module, const char *name)
{
    ENTER;
    return module->functions.contains(name) ? (*function = &module->functions[name], 0) : NOT_FOUND;
}
int cuFuncGetAttribute(int *value, int attribute, ptx::Function *function)
{
    ENTER;
    return *value = attribute == 4 ? std::min(function->registers, 255u) : function->frame_bytes, 0;
}
int cuFuncSetAttribute(ptx::Function *function, int, int bytes)
{
    ENTER;
    return function->shared_bytes + bytes > MOST_SHARED_BYTES ? INVALID_VALUE : (function->arena_limit = bytes, 0);
}
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, ptx::Function *, int threads, size_t)
{
    ENTER;
    return *blocks = std::min(32, 2048 / threads), 0;
}

int cuLaunchKernelEx(const LaunchConfiguration *given, const ptx::Function *kernel, void **parameters, void **)
{
    ENTER;
    auto [x, y, z] = given->threads;
    if (!x || !y || !z || x * y * z > kernel->most_threads || z > 64 || std::ranges::count(given->blocks, 0) ||
        given->blocks[1] > 65535 || given->blocks[2] > 65535 || given->shared_bytes > kernel->arena_limit)
        return INVALID_VALUE;
    ptx::Launch launch{kernel, given->blocks, given->threads, given->shared_bytes, std::vector<char>(kernel->parameter_bytes)};
    for (ptx::Slot slot : kernel->parameters)
        memcpy(launch.parameters.data() + slot.offset, *parameters++, slot.size);
    std::lock_guard(state.mutex), state.calls["blocks"] += given->blocks[0] * given->blocks[1] * given->blocks[2];
    return enqueue(given->stream, [launch] {
        ptx::Memory memory = (std::lock_guard(state.mutex), state.memory);
        if (int fault = state.fault ? 0 : ptx::run(launch, memory))
            state.fault = fault;
    });
}

int cuStreamBeginCapture_v2(Stream *stream, int) { ENTER; return stream->capture.reset(new Graph), 0; }
int cuStreamEndCapture(Stream *stream, Graph **graph) { ENTER; return *graph = stream->capture.release(), 0; }
int cuGraphInstantiateWithFlags(Graph **executable, Graph *graph, uint64_t) { ENTER; return *executable = new Graph(*graph), 0; }
int cuGraphDestroy(Graph *graph) { ENTER; return delete graph, 0; }
int cuGraphExecDestroy(Graph *graph) { ENTER; return delete graph, 0; }
int cuGraphLaunch(Graph *graph, Stream *stream)
{
    ENTER;
    for (Work &work : *graph)
        enqueue(stream, work);
    return 0;
}
}
