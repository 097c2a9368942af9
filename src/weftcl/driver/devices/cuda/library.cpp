#include "devices/cuda/library.h"

#include <dlfcn.h>

#include "support/sync.h"

namespace weftcl::cuda {
namespace {

/// After one of these CUDA refuses all further work in the process.
constexpr Result FAULTS[] = {700, 702, 710, 714, 715, 716, 717, 718, 719};

void* library;
int32_t loading_generation;

}  // namespace

bool load_library() {
    loading_generation = fork_generation();
    library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
    return library != nullptr;
}

bool is_library_inherited() { return loading_generation != fork_generation(); }

void* find_function(const char* name) { return dlsym(library, name); }

std::string describe(Result result) {
    const char* text = nullptr;
    cu::error_text(result, &text);
    return format("{} (error {})", text ? text : "unknown", result);
}

void Context::open() {
    if (handle_.load()) return;
    ContextHandle handle = nullptr;
    call(cu::retain_context, &handle, device);
    handle_ = handle;
}

int Context::ask(Attribute attribute) const {
    int value = 0;
    if (Result result = cu::device_attribute(&value, attribute, device))
        throw error(cu::device_attribute.name, result);
    return value;
}

bool Context::enter() const {
    ContextHandle ours = handle_.load(std::memory_order_relaxed), current = nullptr;
    if (!ours || (cu::current_context(&current) == 0 && current == ours)) return false;
    if (!current && is_default_ && cu::set_context(ours) == 0) return false;
    return cu::push_context(ours) == 0;
}

Error Context::error(std::string_view action, Result result) const {
    if (result == OUT_OF_MEMORY)
        return {CL_MEM_OBJECT_ALLOCATION_FAILURE, format("{} is out of memory", name)};
    if (result == NOT_INITIALIZED)
        return {CL_OUT_OF_RESOURCES,
                format("{} cannot be used in a process forked after the GPUs were listed", name)};
    if (!contains(FAULTS, result))
        return {CL_OUT_OF_RESOURCES, format("{} failed on {}: {}", action, name, describe(result))};
    std::string sentence =
        format("a kernel faulted on {}: {}. CUDA lets this process do no more on that GPU", name,
               describe(result));
    if (!has_faulted_.exchange(true)) say(sentence);  // An event has no place for a sentence.
    return {CL_OUT_OF_RESOURCES, sentence};
}

}  // namespace weftcl::cuda
