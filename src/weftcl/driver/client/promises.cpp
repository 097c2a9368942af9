#include "client/promises.h"

#include "generated/layouts.h"

namespace weftcl::client {
namespace {

using protocol::ArgumentKind;
using protocol::launch::WORD_INDEX_STEP;

/// An image's slot ends with its channel order and type.
constexpr uint64_t IMAGE_ORDER = protocol::launch::IMAGE_BYTES - 8;
constexpr uint64_t IMAGE_TYPE = protocol::launch::IMAGE_BYTES - 4;

uint64_t number_at(const void* block, uint64_t offset, uint64_t size) {
    const std::byte* place = static_cast<const std::byte*>(block) + offset;
    switch (size) {
        case 8: return load<uint64_t>(place);
        case 4: return load<uint32_t>(place);
        case 2: return load<uint16_t>(place);
        default: return load<uint8_t>(place);
    }
}

bool has_dividing_groups(const LaunchFacts& launch) {
    for (int dim = 0; dim < 3; dim++)
        if (!launch.local_size[dim] || launch.global_size[dim] % launch.local_size[dim])
            return false;
    return true;
}

}  // namespace

protocol::Variant variant_of(const LaunchFacts& launch, const protocol::Kernel& kernel) {
    protocol::Variant variant;
    variant.large = launch.large;
    if (has_dividing_groups(launch)) variant.local_size = launch.local_size;
    variant.global_size = launch.global_size;
    variant.zero_offset = launch.zero_offset;
    variant.disjoint = launch.disjoint;
    for (uint64_t index = 0; index < kernel.arguments.size(); index++) {
        const protocol::Argument& argument = kernel.arguments[index];
        auto number = [&](uint64_t offset, uint64_t size) {
            return number_at(launch.block, argument.offset + offset, size);
        };
        if (argument.kind == ArgumentKind::image)
            variant.image_formats.push_back({index, number(IMAGE_ORDER, 4), number(IMAGE_TYPE, 4)});
        else if (argument.kind == ArgumentKind::sampler)
            variant.samplers.push_back({index, number(0, argument.size)});
        else if (argument.is_integer)
            variant.integers.push_back({index, number(0, argument.size)});
        for (uint64_t offset : argument.integer_words)
            variant.integers.push_back({index + offset * WORD_INDEX_STEP, number(offset, 4)});
    }
    return variant;
}

void weaken(protocol::Variant& variant, const protocol::Variant& launch) {
    if (variant.local_size != launch.local_size) variant.local_size.reset();
    if (variant.global_size != launch.global_size) variant.global_size.reset();
    variant.zero_offset &= launch.zero_offset;
    variant.disjoint &= launch.disjoint;
    std::erase_if(variant.integers, [&](auto pair) { return !contains(launch.integers, pair); });
}

Promises::Promises(protocol::Variant variant, const protocol::Kernel& kernel)
    : variant_(std::move(variant)), groups_are_uniform_(kernel.uniform_groups) {
    auto require = [&](uint64_t index, uint64_t offset, uint64_t size, uint64_t value) {
        const auto& arguments = kernel.arguments;
        if (index < arguments.size() && offset < arguments[index].size)
            words_.push_back({arguments[index].offset + offset,
                              std::min(size, arguments[index].size - offset), value});
        else
            is_possible_ = false;
    };
    for (auto [key, value] : variant_.integers) {
        uint64_t index = key % WORD_INDEX_STEP;
        bool is_whole = index < kernel.arguments.size() && kernel.arguments[index].is_integer;
        require(index, key / WORD_INDEX_STEP, is_whole ? 8 : 4, value);
    }
    for (auto [index, bits] : variant_.samplers) require(index, 0, 8, bits);
    for (auto [index, order, type] : variant_.image_formats) {
        require(index, IMAGE_ORDER, 4, order);
        require(index, IMAGE_TYPE, 4, type);
    }
}

bool Promises::are_kept_by(const LaunchFacts& launch) const {
    const protocol::Variant& promised = variant_;
    if (launch.large != promised.large || launch.zero_offset < promised.zero_offset ||
        launch.disjoint < promised.disjoint)
        return false;
    if (promised.global_size && *promised.global_size != launch.global_size) return false;
    if (promised.local_size && (*promised.local_size != launch.local_size ||
                                !(groups_are_uniform_ || has_dividing_groups(launch))))
        return false;
    return is_possible_ && std::ranges::all_of(words_, [&](const Word& word) {
               return number_at(launch.block, word.offset, word.size) == word.value;
           });
}

}  // namespace weftcl::client
