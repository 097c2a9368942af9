// What the core asks of a kind of device.
#pragma once

#include "devices/stream.h"
#include "generated/layouts.h"

namespace weftcl {

inline constexpr size_t UUID_BYTES = 16;

/// What clGetDeviceInfo tells of a processor, where processors differ.
struct Facts {
    std::string vendor;
    uint32_t vendor_id = 0;
    uint32_t compute_units = 0;
    uint32_t clock_mhz = 0;
    uint64_t memory_bytes = 0;
    uint64_t max_allocation_bytes = 0;
    uint64_t max_constant_bytes = 0;
    uint64_t cache_bytes = 0;
    uint32_t cache_line_bytes = 0;
    uint64_t local_bytes = 0;
    uint64_t max_argument_bytes = 0;
    uint64_t max_group_items = 0;
    Size max_local_size{};
    uint32_t sub_group_size = 0;
    /// The preferred multiple of a work-group's size.
    uint32_t lanes = 0;
    uint32_t vector_bytes = 0;
    bool has_fma = false;
    /// `protocol::features::CPU` or `CUDA`.
    const protocol::features::Features* features = nullptr;
    cl_bitfield svm_capabilities = 0;
    /// The bytes that answer queries for which the vendor's driver has its own values.
    std::map<cl_uint, std::string> extra_queries;
};

/// Any thread may call it. Those of whole devices live as long as the process.
class Processor : public Counted {
public:
    Processor(cl_device_type type, std::string name) : type(type), name(std::move(name)) {}

    /// A listing of devices asks for these two alone, so nothing else should be worked out early.
    const cl_device_type type;
    const std::string name;

    /// It runs on the host's cores, in the host's memory.
    bool is_host() const { return type == CL_DEVICE_TYPE_CPU; }
    virtual const Facts& facts() = 0;
    virtual const protocol::Target& target() = 0;

    /// A context is being made that holds this processor.
    virtual void wake() {}
    virtual Ref<Stream> open_stream(StreamOptions options) = 0;

    /// Where this processor's kernels find a storage, for as long as it lives.
    virtual uint64_t address_of(Storage& storage) = 0;
    /// Gives a new storage its first contents, outside any queue.
    virtual void copy_now(Copy copy) = 0;

    /// An SVM allocation, for a context whose devices all have SVM. The last device is asked.
    virtual Ref<Storage> allocate_shared(uint64_t size, cl_mem_flags) {
        return Storage::allocate(size);
    }

    virtual uint64_t max_group_items(const protocol::Kernel&) { return facts().max_group_items; }
    /// A local size that divides `global_size`, for a launch that names none.
    virtual Size choose_local_size(const Size& global_size) = 0;
};

}  // namespace weftcl
