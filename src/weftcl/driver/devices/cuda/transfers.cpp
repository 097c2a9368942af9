#include "devices/cuda/transfers.h"

#include "devices/cuda/staging.h"

namespace weftcl::cuda {
namespace {

constexpr int MEMORY_TYPE = 2;
constexpr uint64_t MAX_PITCH = (1u << 31) - 1;
/// A multiple of every pattern, within `INLINE_WRITE_BYTES`.
constexpr uint64_t SEED_BYTES = 32 << 10;

void copy_rows(Lane& lane, Address to, uint64_t to_pitch, Address from, uint64_t from_pitch,
               uint64_t width, uint64_t rows) {
    if (rows == 1 || (to_pitch == width && from_pitch == width)) {
        lane.context.call(cu::copy, to, from, width * rows, lane.handle);
    } else if (std::max(to_pitch, from_pitch) > MAX_PITCH) {
        for (uint64_t y = 0; y < rows; y++)
            lane.context.call(cu::copy, to + y * to_pitch, from + y * from_pitch, width,
                              lane.handle);
    } else {
        RowCopy described{{.address = from, .pitch = from_pitch},
                          {.address = to, .pitch = to_pitch},
                          width,
                          rows};
        lane.context.call(cu::copy_rows, &described, lane.handle);
    }
}

/// Calls `step` with what is done and what to add, doubling the former until it reaches `total`.
template <class Step> void double_up(uint64_t done, uint64_t total, Step step) {
    for (; done < total; done *= 2) step(done, std::min(done, total - done));
}

template <class Word, class Function>
bool fill_with_words(Lane& lane, const Function& fill, Address start, Bytes pattern,
                     uint64_t width) {
    constexpr size_t SIZE = sizeof(Word);
    if (pattern.size() < SIZE || start % SIZE ||
        !std::equal(pattern.begin() + SIZE, pattern.end(), pattern.begin()))
        return false;
    lane.context.call(fill, start, load<Word>(pattern.data()), width / SIZE, lane.handle);
    return true;
}

void fill_row(Lane& lane, Address start, Bytes pattern, uint64_t width) {
    if (fill_with_words<uint8_t>(lane, cu::fill_8, start, pattern, width) ||
        fill_with_words<uint16_t>(lane, cu::fill_16, start, pattern, width) ||
        fill_with_words<uint32_t>(lane, cu::fill_32, start, pattern, width))
        return;
    std::vector<std::byte> seed(std::min(width, SEED_BYTES));
    for (size_t i = 0; i < seed.size(); i++) seed[i] = pattern[i % pattern.size()];
    lane.context.call(cu::copy, start, reinterpret_cast<Address>(seed.data()), seed.size(),
                      lane.handle);
    double_up(seed.size(), width, [&](uint64_t done, uint64_t more) {
        lane.context.call(cu::copy, start + done, start, more, lane.handle);
    });
}

bool is_contiguous(Rectangle place, const Size& extent) {
    return (extent[1] == 1 || place.row_pitch == extent[0]) &&
           (extent[2] == 1 || place.slice_pitch == extent[0] * extent[1]);
}

}  // namespace

bool is_pageable(const Context& context, Address address) {
    unsigned kind = 0;
    return context.attempt(cu::pointer_attribute, static_cast<void*>(&kind), MEMORY_TYPE, address);
}

void issue_copy(Lane& lane, Rectangle to, Rectangle from, const Size& extent) {
    auto [width, rows, slices] = extent;
    if (rows == 1 || (to.row_pitch == width && from.row_pitch == width)) {
        copy_rows(lane, to.start, to.slice_pitch, from.start, from.slice_pitch, width * rows,
                  slices);
    } else if (to.slice_pitch == to.row_pitch * rows && from.slice_pitch == from.row_pitch * rows) {
        copy_rows(lane, to.start, to.row_pitch, from.start, from.row_pitch, width, rows * slices);
    } else {
        for (uint64_t z = 0; z < slices; z++)
            copy_rows(lane, to.start + z * to.slice_pitch, to.row_pitch,
                      from.start + z * from.slice_pitch, from.row_pitch, width, rows);
    }
}

void issue_fill(Lane& lane, Rectangle to, Bytes pattern, const Size& extent) {
    auto at = [&](uint64_t offset) {
        return Rectangle{to.start + offset, to.row_pitch, to.slice_pitch};
    };
    fill_row(lane, to.start, pattern, extent[0]);
    double_up(1, extent[1], [&](uint64_t done, uint64_t more) {
        issue_copy(lane, at(done * to.row_pitch), to, {extent[0], more, 1});
    });
    double_up(1, extent[2], [&](uint64_t done, uint64_t more) {
        issue_copy(lane, at(done * to.slice_pitch), to, {extent[0], extent[1], more});
    });
}

void copy_and_wait(Card& card, Lane& lane, Rectangle to, Rectangle from, const Size& extent) {
    if (volume(extent) >= SMALLEST_PARALLEL_COPY && is_contiguous(to, extent) &&
        is_contiguous(from, extent)) {
        bool reads = is_pageable(card.context, to.start);
        if (reads != is_pageable(card.context, from.start)) {
            lane.drain();
            return copy_in_parallel(card, to.start, from.start, volume(extent), reads);
        }
    }
    issue_copy(lane, to, from, extent);
    lane.drain();
}

}  // namespace weftcl::cuda
