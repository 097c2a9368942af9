// Sentences, and the few operations on strings that the standard library lacks.
#pragma once

#include "support/basics.h"

namespace weftcl {

/// Formats as 0x1f, with zeros in front up to `digits`.
struct Hex {
    uint64_t value;
    int digits = 1;
};

/// A value for `format`: text, an integer, `Hex`, an address, or sizes, which read (4, 2, 1).
class Shown {
public:
    Shown(std::string_view text) : value_(text) {}
    Shown(const std::string& text) : value_(std::string_view(text)) {}
    Shown(const char* text) : value_(std::string_view(text)) {}
    Shown(std::signed_integral auto number) : value_(static_cast<int64_t>(number)) {}
    Shown(std::unsigned_integral auto number) : value_(static_cast<uint64_t>(number)) {}
    Shown(Hex number) : value_(number) {}
    Shown(const void* address) : value_(Hex{reinterpret_cast<uintptr_t>(address)}) {}
    Shown(std::span<const uint64_t> sizes) : value_(sizes) {}
    Shown(const Size& sizes) : value_(std::span<const uint64_t>(sizes)) {}

    void append_to(std::string& text) const;

private:
    std::variant<std::string_view, int64_t, uint64_t, Hex, std::span<const uint64_t>> value_;
};

std::string format_list(std::string_view pattern, std::initializer_list<Shown> values);

/// Puts a value in place of each {}.
template <class... Values> std::string format(std::string_view pattern, const Values&... values) {
    return format_list(pattern, {Shown(values)...});
}

std::string_view trim(std::string_view text);
/// The pieces between separators, without the empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);
/// Nothing, unless the trimmed text is a decimal number.
std::optional<uint64_t> parse_number(std::string_view text);

inline Bytes bytes_of(std::string_view text) { return std::as_bytes(std::span(text)); }

/// Writes one line, after "weftcl: ", straight to descriptor 2.
void say(std::string_view sentence);

}  // namespace weftcl
