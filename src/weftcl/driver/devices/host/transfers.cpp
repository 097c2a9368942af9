#include "devices/host/transfers.h"

namespace weftcl::host {
namespace {

std::byte* address_in(const Place& place, const Size& at) {
    return place.on_host() + at[0] + at[1] * place.row_pitch + at[2] * place.slice_pitch;
}

/// One system call for a long row is cheaper than a fault for each of its pages.
std::byte* address_to_write(const Place& place, const Size& at, uint64_t bytes) {
    constexpr uint64_t LONG_ROW_BYTES = 64 << 10;
    std::byte* address = address_in(place, at);
    if (bytes >= LONG_ROW_BYTES && place.storage) place.storage->populate(address, bytes);
    return address;
}

/// Calls `visit` with the position and length of each piece of a row.
template <class Visit>
void for_rows(const Size& extent, uint64_t first, uint64_t end, Visit visit) {
    auto [width, rows, slices] = extent;
    Size at{first, 0, 0};
    if (first >= width) at = {first % width, first / width % rows, first / width / rows};
    while (first < end) {
        uint64_t bytes = std::min(width - at[0], end - first);
        visit(at, bytes);
        first += bytes;
        at = at[1] + 1 == rows ? Size{0, 0, at[2] + 1} : Size{0, at[1] + 1, at[2]};
    }
}

}  // namespace

void copy_bytes(const Copy& copy, uint64_t first, uint64_t end) {
    for_rows(copy.extent, first, end, [&](const Size& at, uint64_t bytes) {
        std::memmove(address_to_write(copy.to, at, bytes), address_in(copy.from, at), bytes);
    });
}

void fill_bytes(const Fill& fill, uint64_t first, uint64_t end) {
    std::byte line[ALIGNMENT];
    for (size_t i = 0; i < ALIGNMENT; i++) line[i] = fill.pattern[i & (fill.pattern.size() - 1)];
    bool is_one_byte = std::memcmp(line, line + 1, ALIGNMENT - 1) == 0;
    for_rows(fill.extent, first, end, [&](const Size& at, uint64_t bytes) {
        std::byte* to = address_to_write(fill.to, at, bytes);
        if (is_one_byte) {
            std::memset(to, int(line[0]), bytes);
            return;
        }
        for (; bytes >= ALIGNMENT; to += ALIGNMENT, bytes -= ALIGNMENT)
            std::memcpy(to, line, ALIGNMENT);
        std::memcpy(to, line, bytes);
    });
}

}  // namespace weftcl::host
