#include "api/regions.h"

#include "api/checks.h"
#include "core/limits.h"

namespace weftcl::api {
namespace {

uint64_t offset_of(const Place& place, const Size& at) {
    return saturating_add(at[0], saturating_add(saturating_multiply(at[1], place.row_pitch),
                                                saturating_multiply(at[2], place.slice_pitch)));
}

bool overlap(const Place& first, const Place& second, const Size& extent) {
    auto a = reinterpret_cast<uintptr_t>(first.on_host());
    auto b = reinterpret_cast<uintptr_t>(second.on_host());
    uint64_t distance = a <= b ? b - a : a - b;
    if (distance >= span_of(a <= b ? first : second, extent)) return false;
    if (distance < extent[0] || first.row_pitch != second.row_pitch ||
        first.slice_pitch != second.slice_pitch)
        return true;
    // They meet if the distance is a whole number of slices and of rows, and less than a row more.
    auto row_pitch = int64_t(first.row_pitch);
    for (uint64_t z : {distance / first.slice_pitch, distance / first.slice_pitch + 1}) {
        int64_t rest = std::abs(int64_t(distance - z * first.slice_pitch));
        for (int64_t y : {rest / row_pitch, rest / row_pitch + 1})
            if (z < extent[2] && y < int64_t(extent[1]) &&
                std::abs(rest - y * row_pitch) < int64_t(extent[0]))
                return true;
    }
    return false;
}

}  // namespace

Size read_size(const size_t* sizes, const char* name) {
    require(sizes, name);
    return load<Size>(sizes);
}

Size read_region(const size_t* sizes) {
    Size region = read_size(sizes, "region");
    if (contains(region, 0u)) fail(CL_INVALID_VALUE, "region {} is empty", region);
    return region;
}

uint64_t span_of(const Place& place, const Size& extent) {
    return offset_of(place, {extent[0], extent[1] - 1, extent[2] - 1});
}

Place rectangle(Place memory, const Size& origin, const Size& extent) {
    auto [width, rows, slices] = extent;
    if (!memory.row_pitch) memory.row_pitch = width;
    uint64_t least_slice_pitch = saturating_multiply(memory.row_pitch, rows);
    if (!memory.slice_pitch) memory.slice_pitch = least_slice_pitch;
    if (memory.row_pitch < width)
        fail(CL_INVALID_VALUE, "row pitch {} is less than a row's {}", memory.row_pitch, width);
    if (memory.slice_pitch < least_slice_pitch)
        fail(CL_INVALID_VALUE, "slice pitch {} is less than {} rows of {}", memory.slice_pitch,
             rows, memory.row_pitch);
    uint64_t start = offset_of(memory, origin),
             end = saturating_add(start, span_of(memory, extent));
    uint64_t limit = memory.storage ? memory.storage->size : limits::ADDRESS_LIMIT - memory.start;
    if (end > limit || memory.slice_pitch >= limits::ADDRESS_LIMIT)
        fail(CL_INVALID_VALUE, "the region ends at byte {}, past the memory's {}", end, limit);
    memory.start += start;
    return memory;
}

void require_apart(const Copy& copy) {
    if (overlap(copy.to, copy.from, copy.extent))
        fail(CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
}

}  // namespace weftcl::api
