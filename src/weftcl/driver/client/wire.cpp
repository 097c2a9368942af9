#include "client/wire.h"

namespace weftcl::protocol {

/// A number that does not fit in 32 bits is written in digits of this many.
constexpr int DIGIT_BITS = 15;
constexpr uint64_t DIGIT_MASK = (1 << DIGIT_BITS) - 1;
constexpr uint32_t MAX_DIGITS = 5;

void Encoder::write(bool value) { bytes_ += value ? 'T' : 'F'; }

void Encoder::write(uint64_t value) {
    if (value <= INT32_MAX) return write_head('i', value);
    write_head('l', divide_up(std::bit_width(value), DIGIT_BITS));
    for (; value; value >>= DIGIT_BITS) {
        auto digit = uint16_t(value & DIGIT_MASK);
        bytes_.append(reinterpret_cast<const char*>(&digit), sizeof digit);
    }
}

void Encoder::write(std::string_view text) {
    write_head('u', text.size());
    bytes_ += text;
}

void Encoder::write(const Blob& bytes) {
    write_head('s', bytes.size());
    bytes_ += bytes;
}

void Encoder::write_head(char tag, size_t count) {
    auto word = uint32_t(count);
    bytes_ += tag;
    bytes_.append(reinterpret_cast<const char*>(&word), sizeof word);
}

bool Decoder::read(bool& value) {
    value = skip('T');
    return value || skip('F');
}

bool Decoder::read(uint64_t& value) {
    if (std::optional<uint32_t> word = read_head('i')) {
        value = uint64_t(int64_t(int32_t(*word)));
        return true;
    }
    std::optional<uint32_t> head = read_head('l');
    if (!head) return false;
    bool is_negative = int32_t(*head) < 0;
    size_t digits = is_negative ? -*head : *head;
    if (digits > MAX_DIGITS || rest_.size() < 2 * digits) return false;
    value = 0;
    for (size_t n = 0; n < digits; n++)
        value |= uint64_t(load<uint16_t>(&rest_[2 * n])) << (DIGIT_BITS * n);
    if (is_negative) value = -value;
    rest_.remove_prefix(2 * digits);
    return true;
}

bool Decoder::skip(char tag) {
    if (!rest_.starts_with(tag)) return false;
    rest_.remove_prefix(1);
    return true;
}

std::optional<uint32_t> Decoder::read_head(char tag) {
    if (rest_.size() <= sizeof(uint32_t) || !skip(tag)) return std::nullopt;
    auto word = load<uint32_t>(rest_.data());
    rest_.remove_prefix(sizeof word);
    return word;
}

bool Decoder::read_text(char tag, std::string& text) {
    std::optional<uint32_t> length = read_head(tag);
    if (!length || *length > rest_.size()) return false;
    text = rest_.substr(0, *length);
    rest_.remove_prefix(*length);
    return true;
}

}  // namespace weftcl::protocol
