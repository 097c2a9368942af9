#include "core/ranges.h"

#include "support/error.h"

namespace weftcl {
namespace {

constexpr uint64_t ITEM_LIMIT = uint64_t(1) << 63;

bool divides(const Size& local, const Size& size) {
    for (size_t d = 0; d < 3; d++) {
        uint64_t rest =
            std::has_single_bit(local[d]) ? size[d] & (local[d] - 1) : size[d] % local[d];
        if (rest) return false;
    }
    return true;
}

void check_local_size(const Size& local, const Size& size, const protocol::Kernel& kernel,
                      Processor& processor) {
    const Size& limits = processor.facts().max_local_size;
    if (local[0] > limits[0] || local[1] > limits[1] || local[2] > limits[2])
        fail(CL_INVALID_WORK_ITEM_SIZE, "local_work_size {} is past the device's limits {}", local,
             limits);
    if (uint64_t most = processor.max_group_items(kernel); !volume(local) || volume(local) > most)
        fail(CL_INVALID_WORK_GROUP_SIZE, "local_work_size {} must have from 1 to {} work-items",
             local, most);
    if (kernel.required_local_size && *kernel.required_local_size != local)
        fail(CL_INVALID_WORK_GROUP_SIZE, "local_work_size {} is not the {} that {} requires", local,
             *kernel.required_local_size, kernel.name);
    if (kernel.uniform_groups && !divides(local, size))
        fail(CL_INVALID_WORK_GROUP_SIZE,
             "local_work_size {} does not divide global_work_size {} (-cl-std=CL3.0 allows that)",
             local, size);
}

}  // namespace

Range read_range(cl_uint dimensions, const size_t* offset, const size_t* global_size,
                 const size_t* local_size, const protocol::Kernel& kernel, Processor& processor) {
    if (dimensions < 1 || dimensions > 3)
        fail(CL_INVALID_WORK_DIMENSION, "work_dim is {}, not 1, 2 or 3", dimensions);
    Range range{.dimensions = dimensions};
    Size local{1, 1, 1};
    uint64_t items = 1;
    bool overflows = false;
    for (size_t d = 0; d < dimensions; d++) {
        range.global_size[d] = global_size ? global_size[d] : 0;
        if (offset) range.offset[d] = offset[d];
        if (local_size) local[d] = local_size[d];
        items = saturating_multiply(items, range.global_size[d]);
        overflows |= range.offset[d] > UINT64_MAX - range.global_size[d];
    }
    if (items >= ITEM_LIMIT)
        fail(CL_INVALID_GLOBAL_WORK_SIZE, "global_work_size {} has 2^63 work-items or more",
             std::span<const uint64_t>(range.global_size).first(dimensions));
    if (overflows)
        fail(CL_INVALID_GLOBAL_OFFSET,
             "global_work_offset plus global_work_size does not fit a size_t");
    if (items && (local_size || kernel.required_local_size)) {
        range.local_size = local_size ? local : *kernel.required_local_size;
        check_local_size(range.local_size, range.global_size, kernel, processor);
    }
    return range;
}

}  // namespace weftcl
