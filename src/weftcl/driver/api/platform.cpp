#include "api/platform.h"

#include <dlfcn.h>
#include <link.h>

#include "api/answer.h"
#include "api/entry.h"
#include "debugging/crashes.h"
#include "support/settings.h"

namespace weftcl::api {
namespace {

using protocol::features::COMMON_EXTENSIONS;

struct Platform {
    const void* dispatch;
};
constinit const Platform platform{dispatch_table};

void require_platform(cl_platform_id handle) {
    if (handle && handle != our_platform()) fail(CL_INVALID_PLATFORM, "platform is not WeftCL");
}

template <class Handle>
void list(std::span<const Handle> found, cl_uint room, Handle* out, cl_uint* count) {
    if (out ? !room : !count) fail(CL_INVALID_VALUE, "there is nowhere to put the answer");
    if (out) std::copy_n(found.begin(), std::min<size_t>(room, found.size()), out);
    if (count) *count = found.size();
}

/// Of two installations that a process finds, the first to be loaded serves.
bool is_second_copy() {
    const char* first = nullptr;
    auto find_first = [](dl_phdr_info* object, size_t, void* name) -> int {
        if (!std::string_view(object->dlpi_name).ends_with("/libweftcl.so")) return false;
        *static_cast<const char**>(name) = object->dlpi_name;
        return true;
    };
    Dl_info self;
    return dl_iterate_phdr(find_first, static_cast<void*>(&first)) && dladdr(&platform, &self) &&
           std::strcmp(first, self.dli_fname) != 0;
}

/// Whether the loader at `address` has the platform already, from another .icd file.
bool loader_has_platform(const void* address, bool gets_it_now) {
    Dl_info loader;
    // A loader that was unloaded and loaded again would look the same, so it has to stay.
    if (!dladdr(address, &loader) || !std::strstr(loader.dli_fname, "libOpenCL") ||
        !dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
        return false;
    static Mutex mutex;
    static Immortal<std::vector<void*>> served;
    Lock lock(mutex);
    bool has_it = contains(*served, loader.dli_fbase);
    if (gets_it_now && !has_it) served->push_back(loader.dli_fbase);
    return has_it;
}

Answer platform_info(cl_uint name) {
    switch (name) {
        case CL_PLATFORM_PROFILE: return as_string("FULL_PROFILE");
        case CL_PLATFORM_VERSION: return as_string(version_text());
        case CL_PLATFORM_NUMERIC_VERSION: return as_version(protocol::features::OPENCL_VERSION);
        case CL_PLATFORM_NAME:
        case CL_PLATFORM_VENDOR: return as_string("WeftCL");
        case CL_PLATFORM_EXTENSIONS: return as_extensions(COMMON_EXTENSIONS);
        case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return as_versioned_extensions(COMMON_EXTENSIONS);
        case CL_PLATFORM_HOST_TIMER_RESOLUTION: return as_word(1);
        case CL_PLATFORM_ICD_SUFFIX_KHR: return as_string("WEFT");
        default: fail(CL_INVALID_VALUE, "param_name is not a platform query");
    }
}

}  // namespace

thread_local const void* loader_address;

cl_platform_id our_platform() {
    return reinterpret_cast<cl_platform_id>(const_cast<Platform*>(&platform));
}

std::string version_text() {
    auto [major, minor] = protocol::features::OPENCL_VERSION;
    return format("OpenCL {}.{} WeftCL {}", major, minor, VERSION);
}

Devices devices_of_type(cl_device_type type) {
    // Java has no unsigned numbers, so its bindings extend the sign of CL_DEVICE_TYPE_ALL.
    bool is_all = type == CL_DEVICE_TYPE_ALL || type == UINT64_MAX;
    if (!type || (!is_all && type >= 2 * CL_DEVICE_TYPE_CUSTOM))
        fail(CL_INVALID_DEVICE_TYPE, "{} is not a set of device types", Hex{type});
    Devices found;
    cl_device_type cpu_types = CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_DEFAULT;
    if (settings().as_gpu) cpu_types |= CL_DEVICE_TYPE_GPU;
    if (type & cpu_types) found.push_back(Device::cpu());
    if (type & CL_DEVICE_TYPE_GPU && !settings().as_gpu)
        found.insert(found.end(), Device::gpus().begin(), Device::gpus().end());
    debugging::note_device_request(type & CL_DEVICE_TYPE_GPU && found.empty());
    return found;
}

void clGetPlatformIDs(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    cl_platform_id ours = our_platform();
    list<cl_platform_id>({&ours, 1}, room, platforms, count);
}

void clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id* platforms, cl_uint* count) {
    if (!is_second_copy() && !loader_has_platform(loader_address, platforms))
        return clGetPlatformIDs(room, platforms, count);
    if (count) *count = 0;
    throw Error{CL_PLATFORM_NOT_FOUND_KHR, {}};
}

void clGetPlatformInfo(cl_platform_id handle, cl_uint name, size_t room, void* value,
                       size_t* size) {
    require_platform(handle);
    platform_info(name).deliver(room, value, size);
}

void clGetDeviceIDs(cl_platform_id handle, cl_device_type type, cl_uint room, cl_device_id* devices,
                    cl_uint* count) {
    require_platform(handle);
    std::vector<cl_device_id> found;
    for (const Ref<Device>& device : devices_of_type(type))
        found.push_back(handle_of(device.get()));
    list<cl_device_id>(found, room, devices, count);
    if (found.empty()) throw Error{CL_DEVICE_NOT_FOUND, {}};
}

void* clGetExtensionFunctionAddress(const char* name) {
    for (const NamedFunction* function = extension_functions; name && function->name; function++)
        if (std::strcmp(name, function->name) == 0) return function->address;
    return nullptr;
}

void* clGetExtensionFunctionAddressForPlatform(cl_platform_id handle, const char* name) {
    return handle == our_platform() ? clGetExtensionFunctionAddress(name) : nullptr;
}

// The compiler is a process of its own, so there is nothing to unload.
void clUnloadCompiler() {}

void clUnloadPlatformCompiler(cl_platform_id handle) {
    if (handle != our_platform()) fail(CL_INVALID_PLATFORM, "platform is not WeftCL");
}

}  // namespace weftcl::api
