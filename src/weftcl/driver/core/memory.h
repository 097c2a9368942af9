// Buffers, images and samplers.
#pragma once

#include "core/context.h"

namespace weftcl {

/// Sizes that a kind of image lacks are 1. The layers of an array lie `slice_pitch` apart.
struct ImageLayout {
    cl_image_format format;
    uint64_t pixel_bytes;
    uint64_t width, height, depth, array_size;
    uint64_t row_pitch, slice_pitch;

    Size extent() const { return {width * pixel_bytes, height, depth * array_size}; }
    uint64_t bytes() const { return saturating_multiply(slice_pitch, depth * array_size); }
};

class Memory;

struct MemoryDescription {
    cl_mem_flags flags;
    Ref<Storage> storage;
    /// CL_MEM_HOST_PTR.
    std::byte* host_address = nullptr;
    Ref<Memory> parent;
    cl_uint type = CL_MEM_OBJECT_BUFFER;
    std::optional<ImageLayout> layout;
    Properties properties;
};

/// A buffer, or with a `layout`, an image.
class Memory final : public InContext, public MemoryDescription {
public:
    using Handle = cl_mem;
    static constexpr ObjectKind KIND{5, "memory object", CL_INVALID_MEM_OBJECT};

    struct Map {
        Ref<Storage> part;
        cl_bitfield flags;
    };

    Memory(Ref<Context> context, MemoryDescription description)
        : InContext(std::move(context)), MemoryDescription(std::move(description)) {}
    ~Memory() override;

    /// Lets kernels reach a new buffer by its address on each device.
    void publish_addresses();
    /// For each device of the context.
    std::vector<uint64_t> device_addresses() const;

    void add_map(Map map);
    /// Removes the oldest map at that address.
    std::optional<Map> take_map(const void* address);
    size_t map_count();

    Destructors<cl_mem> destructors;

private:
    Mutex mutex_;
    std::vector<Map> maps_;
    std::vector<uint64_t> published_;
};

class Sampler final : public InContext {
public:
    using Handle = cl_sampler;
    static constexpr ObjectKind KIND{6, "sampler", CL_INVALID_SAMPLER};

    Sampler(Ref<Context> context, bool is_normalized, cl_uint addressing, cl_uint filter,
            Properties properties)
        : InContext(std::move(context)),
          is_normalized(is_normalized),
          addressing(addressing),
          filter(filter),
          properties(std::move(properties)) {}

    /// As the CLK_* constants of OpenCL C.
    uint64_t bits() const {
        return uint64_t(is_normalized) | (addressing - CL_ADDRESS_NONE) << 1 |
               0x10 << (filter - CL_FILTER_NEAREST);
    }

    const bool is_normalized;
    const cl_uint addressing, filter;
    const Properties properties;
};

}  // namespace weftcl
