// clGetDeviceInfo. The processor knows the facts, and this file knows their C types.
#include "api/answer.h"
#include "api/devices.h"
#include "api/platform.h"
#include "client/digest.h"
#include "client/identity.h"
#include "core/command_buffer.h"
#include "core/limits.h"
#include "support/settings.h"

namespace weftcl::api {
namespace {

namespace features = protocol::features;
namespace spirv = protocol::spirv;
using MaybeAnswer = std::optional<Answer>;

constexpr cl_bitfield IEEE = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
constexpr cl_bitfield ATOMICS = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                                CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
                                CL_DEVICE_ATOMIC_SCOPE_DEVICE | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

/// Programs key their caches of binaries on this, and only some binaries hold their source.
std::string driver_version() {
    const char* mode = !settings().check.empty()     ? ".check"
                       : !settings().profile.empty() ? ".profile"
                                                     : "";
    // A program that is dumped must be built from source, whatever it has cached.
    static const uint64_t start_ns = now_ns();
    std::string run = settings().dump.empty() ? "" : format(".dump{}", start_ns);
    return client::driver_version() + mode + run;
}

/// A UUID of version 8, which is the same for the same name.
Answer uuid_of(std::string_view name) {
    std::string bytes = client::digest({name}).substr(0, UUID_BYTES);
    bytes[6] = char((bytes[6] & 0x0F) | 0x80);
    bytes[8] = char((bytes[8] & 0x3F) | 0x80);
    return {bytes};
}

Answer c_versions() {
    Answer answer;
    for (Version version : features::C_VERSIONS) answer.bytes += named_version("OpenCL C", version);
    return answer;
}

Answer il_names() {
    std::string list;
    for (auto [major, minor] : spirv::VERSIONS)
        list += format("{}SPIR-V_{}.{}", list.empty() ? "" : " ", major, minor);
    return as_string(list);
}

Answer il_versions() {
    Answer answer;
    for (Version version : spirv::VERSIONS) answer.bytes += named_version("SPIR-V", version);
    return answer;
}

/// Pointers to the names, which are literals and so have terminators.
Answer name_pointers(std::span<const std::string_view> names) {
    Answer answer;
    for (std::string_view name : names) answer.bytes += as_pointer(name.data()).bytes;
    return answer;
}

Answer spirv_capabilities() {
    Answer answer;
    for (const auto& [name, number] : spirv::CAPABILITIES) answer.bytes += as_uint(number).bytes;
    return answer;
}

/// These need no facts, so a listing of devices stays quick.
MaybeAnswer identity(const Device& device, cl_uint name) {
    switch (name) {
        case CL_DEVICE_TYPE:
            return as_word(settings().as_gpu ? CL_DEVICE_TYPE_GPU : device.processor->type);
        case CL_DEVICE_NAME: return as_string(device.name());
        case CL_DEVICE_PLATFORM: return as_pointer(our_platform());
        case CL_DEVICE_PROFILE: return as_string("FULL_PROFILE");
        case CL_DEVICE_VERSION: return as_string(version_text());
        case CL_DEVICE_NUMERIC_VERSION: return as_version(features::OPENCL_VERSION);
        case CL_DRIVER_VERSION: return as_string(driver_version());
        case CL_DEVICE_OPENCL_C_VERSION:
            return as_string(format("OpenCL C {}.{} WeftCL", features::DEFAULT_C_VERSION[0],
                                    features::DEFAULT_C_VERSION[1]));
        case CL_DEVICE_OPENCL_C_ALL_VERSIONS: return c_versions();
        case CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT: return as_version(features::CXX_VERSION);
        case CL_DRIVER_UUID_KHR: return uuid_of(client::driver_version());
        case CL_DEVICE_SPIR_VERSIONS: return as_string(features::SPIR_VERSIONS);
        case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
            return as_string("v0000-01-01-00");  // The value for "none".
        case CL_DEVICE_REFERENCE_COUNT: return as_uint(device.reference_count());
        case CL_DEVICE_PARENT_DEVICE: return as_handle(device.parent);
        case CL_DEVICE_PARTITION_TYPE: return as_words(device.partition);
        default: return std::nullopt;
    }
}

MaybeAnswer same_everywhere(cl_uint name) {
    switch (name) {
        case CL_DEVICE_AVAILABLE:
        case CL_DEVICE_COMPILER_AVAILABLE:
        case CL_DEVICE_LINKER_AVAILABLE:
        case CL_DEVICE_ENDIAN_LITTLE:
        case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC:
        case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
        case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
        case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT: return as_bool(true);
        case CL_DEVICE_ERROR_CORRECTION_SUPPORT:
        case CL_DEVICE_LUID_VALID_KHR:  // Only Windows has these.
        case CL_DEVICE_PIPE_SUPPORT: return as_bool(false);
        case CL_DEVICE_LUID_KHR: return as_word(0);
        case CL_DEVICE_ADDRESS_BITS: return as_uint(64);
        case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return as_uint(3);
        case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return as_uint(8 * ALIGNMENT);
        case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: return as_uint(ALIGNMENT);
        case CL_DEVICE_MAX_CONSTANT_ARGS: return as_uint(limits::MAX_CONSTANT_ARGUMENTS);
        case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
        case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
            return as_word(features::MAX_VARIABLE_BYTES);
        case CL_DEVICE_PRINTF_BUFFER_SIZE: return as_word(features::PRINTF_BUFFER_BYTES);
        case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return as_word(1);
        case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES:
            return as_word(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
        case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: return as_uint(CL_READ_WRITE_CACHE);
        case CL_DEVICE_HALF_FP_CONFIG: return as_word(IEEE);
        case CL_DEVICE_DOUBLE_FP_CONFIG:
            return as_word(IEEE | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA);
        case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: return as_word(ATOMICS);
        case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES:
            return as_word(ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM);
        // The compiler vectorizes across work-items, so scalar code is what it prefers.
        case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
        case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
        case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
        case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
        case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
        case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
        case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE: return as_uint(1);
        case CL_DEVICE_IL_VERSION: return il_names();
        case CL_DEVICE_ILS_WITH_VERSION: return il_versions();
        case CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR:
            return name_pointers(spirv::INSTRUCTION_SETS);
        case CL_DEVICE_SPIRV_EXTENSIONS_KHR: return name_pointers(spirv::EXTENSIONS);
        case CL_DEVICE_SPIRV_CAPABILITIES_KHR: return spirv_capabilities();
        case CL_DEVICE_BUILT_IN_KERNELS: return as_string("");
        case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return Answer{};
        case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
        case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
        case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT:
        case CL_DEVICE_NODE_MASK_KHR:
        case CL_DEVICE_MAX_PIPE_ARGS:
        case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
        case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
        case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
        case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
        case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
        case CL_DEVICE_MAX_ON_DEVICE_EVENTS: return as_uint(0);
        case CL_DEVICE_PARTITION_AFFINITY_DOMAIN:
        case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
        case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES: return as_word(0);
        default: return std::nullopt;
    }
}

/// All are 0 on a device without images.
MaybeAnswer image_limit(const Device& device, cl_uint name) {
    auto count = [&](cl_uint value) { return as_uint(device.has_images() ? value : 0); };
    auto size = [&](uint64_t value) { return as_word(device.has_images() ? value : 0); };
    switch (name) {
        case CL_DEVICE_IMAGE_SUPPORT:
        case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
        case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: return count(1);
        case CL_DEVICE_MAX_READ_IMAGE_ARGS:
        case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
        case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS: return count(limits::MAX_IMAGE_ARGUMENTS);
        case CL_DEVICE_MAX_SAMPLERS: return count(limits::MAX_SAMPLER_ARGUMENTS);
        case CL_DEVICE_IMAGE2D_MAX_WIDTH:
        case CL_DEVICE_IMAGE2D_MAX_HEIGHT: return size(limits::MAX_2D_SIZE);
        case CL_DEVICE_IMAGE3D_MAX_WIDTH:
        case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
        case CL_DEVICE_IMAGE3D_MAX_DEPTH: return size(limits::MAX_3D_SIZE);
        case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: return size(limits::MAX_ARRAY_SIZE);
        case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: return size(limits::MAX_BUFFER_PIXELS);
        default: return std::nullopt;
    }
}

MaybeAnswer hardware(const Device& device, cl_uint name) {
    const Facts& facts = device.facts();
    bool is_host = device.processor->is_host();
    auto native_width = [&](cl_uint bytes) {
        return as_uint(std::max(facts.vector_bytes / bytes, 1u));
    };
    switch (name) {
        case CL_DEVICE_VENDOR: return as_string(facts.vendor);
        case CL_DEVICE_VENDOR_ID: return as_uint(facts.vendor_id);
        case CL_DEVICE_UUID_KHR: return uuid_of(device.name());
        case CL_DEVICE_MAX_COMPUTE_UNITS: return as_uint(facts.compute_units);
        case CL_DEVICE_MAX_CLOCK_FREQUENCY: return as_uint(facts.clock_mhz);
        case CL_DEVICE_MAX_WORK_GROUP_SIZE: return as_word(facts.max_group_items);
        case CL_DEVICE_MAX_WORK_ITEM_SIZES: return as_words(facts.max_local_size);
        case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return as_word(facts.lanes);
        case CL_DEVICE_MAX_NUM_SUB_GROUPS:
            return as_uint(facts.max_group_items / facts.features->sub_group_sizes[0]);
        case CL_DEVICE_GLOBAL_MEM_SIZE: return as_word(facts.memory_bytes);
        case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return as_word(facts.max_allocation_bytes);
        case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return as_word(facts.max_constant_bytes);
        case CL_DEVICE_MAX_PARAMETER_SIZE: return as_word(facts.max_argument_bytes);
        case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return as_word(facts.cache_bytes);
        case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return as_uint(facts.cache_line_bytes);
        case CL_DEVICE_LOCAL_MEM_SIZE: return as_word(facts.local_bytes);
        case CL_DEVICE_LOCAL_MEM_TYPE: return as_uint(is_host ? CL_GLOBAL : CL_LOCAL);
        case CL_DEVICE_HOST_UNIFIED_MEMORY: return as_bool(is_host);
        case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
            return as_word(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR |
                           CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR);
        case CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR:
            return as_word(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR: return as_word(0);
        case CL_DEVICE_SVM_CAPABILITIES: return as_word(facts.svm_capabilities);
        case CL_DEVICE_SINGLE_FP_CONFIG:
            return as_word(IEEE | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT | CL_FP_FMA * facts.has_fma);
        case CL_DEVICE_EXECUTION_CAPABILITIES:
            return as_word(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL * is_host);
        case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR: return native_width(1);
        case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT:
        case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: return native_width(2);
        case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
        case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: return native_width(4);
        case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
        case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: return native_width(8);
        case CL_DEVICE_PARTITION_MAX_SUB_DEVICES: return as_uint(max_parts(device));
        case CL_DEVICE_PARTITION_PROPERTIES:
            if (!max_parts(device)) return as_word(0);
            return as_words(Properties{CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS});
        default: return std::nullopt;
    }
}

MaybeAnswer feature_list(const features::Features& offered, cl_uint name) {
    std::string list;
    switch (name) {
        case CL_DEVICE_EXTENSIONS: return as_extensions(offered.extensions);
        case CL_DEVICE_EXTENSIONS_WITH_VERSION: return as_versioned_extensions(offered.extensions);
        case CL_DEVICE_OPENCL_C_FEATURES:
            for (std::string_view feature : offered.c_features)
                list += named_version(feature, {3, 0});
            return Answer{list};
        case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
            return as_bool(contains(offered.extensions, "cl_khr_subgroups"));
        default: return std::nullopt;
    }
}

/// A device answers the queries of an extension only if it offers that.
MaybeAnswer of_extension(const Facts& facts, cl_uint name) {
    constexpr cl_bitfield LOAD_STORE = 0x1'0001, ADD = 0x2'0002,
                          MIN_MAX = 0x4'0004;  // Local, global.
    constexpr cl_bitfield PACKED_AND_VECTOR = 0b11, EVERY_SCOPE = 0b111;
    constexpr cl_bitfield PLAIN_ACCESS = 0b0001, CONCURRENT_ATOMIC_ACCESS = 0b1111;
    cl_bitfield unified_access =
        facts.svm_capabilities & CL_DEVICE_SVM_ATOMICS ? CONCURRENT_ATOMIC_ACCESS : PLAIN_ACCESS;
    constexpr size_t ACCELERATIONS = 6;
    auto with = [&](std::string_view extension, Answer answer) {
        return contains(facts.features->extensions, extension) ? MaybeAnswer(answer) : std::nullopt;
    };
    switch (name) {
        case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
            return with("cl_intel_required_subgroup_size",
                        as_words(facts.features->sub_group_sizes));
        case CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT:
            return with("cl_ext_float_atomics", as_word(LOAD_STORE | ADD | MIN_MAX));
        case CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT:
        case CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT:
            return with("cl_ext_float_atomics", as_word(ADD | MIN_MAX));
        case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
            return with("cl_khr_integer_dot_product", as_word(PACKED_AND_VECTOR));
        case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
        case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
            return with("cl_khr_integer_dot_product",
                        {std::string(ACCELERATIONS * sizeof(cl_bool), '\0')});
        case CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR:
            return with("cl_khr_command_buffer_mutable_dispatch", as_word(MutableLaunch::FIELDS));
        case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
        case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
        case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
        case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
            return with("cl_intel_unified_shared_memory", as_word(unified_access));
        case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
            return with("cl_intel_unified_shared_memory",
                        as_word(facts.svm_capabilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                                    ? CONCURRENT_ATOMIC_ACCESS
                                    : 0));
        case CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR:
            return with("cl_khr_kernel_clock", as_word(EVERY_SCOPE));
        default: return std::nullopt;
    }
}

Answer device_info(const Device& device, cl_uint name) {
    if (auto answer = identity(device, name)) return *answer;
    const Facts& facts = device.facts();
    if (facts.extra_queries.contains(name)) return {facts.extra_queries.at(name)};
    if (auto answer = same_everywhere(name)) return *answer;
    if (auto answer = hardware(device, name)) return *answer;
    if (auto answer = image_limit(device, name)) return *answer;
    if (auto answer = feature_list(*facts.features, name)) return *answer;
    if (auto answer = of_extension(facts, name)) return *answer;
    refuse_query(names::DeviceInfo, name);
}

}  // namespace

void clGetDeviceInfo(cl_device_id handle, cl_uint name, size_t room, void* value, size_t* size) {
    device_info(*find<Device>(handle), name).deliver(room, value, size);
}

}  // namespace weftcl::api
