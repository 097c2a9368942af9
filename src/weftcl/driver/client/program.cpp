#include "client/program.h"

#include "client/digest.h"
#include "client/identity.h"
#include "generated/layouts.h"

namespace weftcl::client {
namespace {

using protocol::Kind;

struct Header {
    std::array<char, 8> magic;
    uint32_t format;
    uint16_t kind, flags;
    uint64_t bitcode_bytes, description_bytes;
    std::array<char, DIGEST_BYTES> writer;
};

constexpr std::string_view MAGIC = "\x89WEFTCL\n";
constexpr uint32_t FORMAT = 1;
constexpr std::array KINDS = {Kind::object, Kind::library, Kind::executable, Kind::intermediate};
constexpr uint64_t MAX_LAUNCH_BYTES = 1 << 30;

std::string_view view(const auto& array) { return {array.data(), array.size()}; }

bool lies_within(uint64_t offset, uint64_t size, uint64_t whole) {
    return saturating_add(offset, size) <= whole;
}

bool is_sound(const protocol::Kernel& kernel) {
    using protocol::ArgumentKind;
    auto has_slot = [&](const protocol::Argument& argument) {
        bool fits_number = argument.size >= 1 && argument.size <= 8;
        bool is_sized = argument.kind == ArgumentKind::value ? !argument.is_integer || fits_number
                        : argument.kind == ArgumentKind::image
                            ? argument.size == protocol::launch::IMAGE_BYTES
                            : argument.size == 8;
        auto is_inside = [&](uint64_t word) { return lies_within(word, 4, argument.size); };
        return is_sized && std::ranges::all_of(argument.integer_words, is_inside) &&
               lies_within(argument.offset, argument.size, kernel.launch_bytes);
    };
    return kernel.launch_bytes >= protocol::launch::HEADER_BYTES &&
           kernel.launch_bytes <= MAX_LAUNCH_BYTES &&
           std::ranges::all_of(kernel.arguments, has_slot);
}

/// The driver writes to the places that a description names.
bool is_sound(const protocol::Description& description) {
    const protocol::Variables& variables = description.variables;
    auto is_inside = [&](const auto& pointer) {
        return lies_within(pointer[0], 8, variables.size);
    };
    return variables.initial.size() <= variables.size &&
           std::ranges::all_of(variables.pointers, is_inside) &&
           std::ranges::all_of(description.kernels,
                               [](const auto& each) { return is_sound(each); });
}

}  // namespace

std::shared_ptr<Program> Program::open(protocol::Blob stored, const protocol::Target& target) {
    if (stored.size() < sizeof(Header) + DIGEST_BYTES) return nullptr;
    auto header = load<Header>(stored.data());
    size_t body_bytes = stored.size() - sizeof header - DIGEST_BYTES;
    if (view(header.magic) != MAGIC || header.format != FORMAT || header.kind >= KINDS.size() ||
        saturating_add(header.bitcode_bytes, header.description_bytes) != body_bytes ||
        view(header.writer) != digest({driver_version()}))
        return nullptr;
    auto program = std::make_shared<Program>(std::move(stored), target);
    program->kind = KINDS[header.kind];
    std::string_view described =
        view(program->stored)
            .substr(sizeof header + header.bitcode_bytes, header.description_bytes);
    if (!protocol::decode(described, program->description) || !is_sound(program->description))
        return nullptr;
    return program;
}

bool Program::is_intact(std::string_view stored) {
    return stored.size() >= DIGEST_BYTES &&
           stored.ends_with(digest({stored.substr(0, stored.size() - DIGEST_BYTES)}));
}

Program::Program(protocol::Blob stored, protocol::Target target)
    : stored(std::move(stored)), target(std::move(target)) {}

Program::~Program() {
    if (adoption.run) release(adoption, {checksum()});
}

std::string Program::checksum() const { return stored.substr(stored.size() - DIGEST_BYTES); }

}  // namespace weftcl::client
