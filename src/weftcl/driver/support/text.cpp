#include "support/text.h"

#include <unistd.h>

#include <cinttypes>

namespace weftcl {

void Shown::append_to(std::string& text) const {
    char digits[32];
    auto number = [&](const char* style, auto... values) {
        text.append(digits, std::snprintf(digits, sizeof digits, style, values...));
    };
    std::visit(Match{
                   [&](std::string_view words) { text += words; },
                   [&](int64_t value) { number("%" PRId64, value); },
                   [&](uint64_t value) { number("%" PRIu64, value); },
                   [&](Hex hex) { number("0x%0*" PRIx64, hex.digits, hex.value); },
                   [&](std::span<const uint64_t> sizes) {
                       for (size_t i = 0; i < sizes.size(); i++)
                           number("%s%" PRIu64, i ? ", " : "(", sizes[i]);
                       text += ')';
                   },
               },
               value_);
}

std::string format_list(std::string_view pattern, std::initializer_list<Shown> values) {
    std::string text;
    for (const Shown& value : values) {
        size_t gap = pattern.find("{}");
        if (gap == std::string_view::npos) break;
        text += pattern.substr(0, gap);
        value.append_to(text);
        pattern.remove_prefix(gap + 2);
    }
    text += pattern;
    return text;
}

std::string_view trim(std::string_view text) {
    constexpr std::string_view SPACE = " \t\r\n";
    size_t first = text.find_first_not_of(SPACE);
    if (first == std::string_view::npos) return {};
    return text.substr(first, text.find_last_not_of(SPACE) + 1 - first);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    for (size_t start = 0; start < text.size();) {
        size_t end = std::min(text.find(separator, start), text.size());
        if (end > start) pieces.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return pieces;
}

std::optional<uint64_t> parse_number(std::string_view text) {
    text = trim(text);
    if (text.empty()) return std::nullopt;
    uint64_t number = 0;
    for (char digit : text) {
        if (digit < '0' || digit > '9') return std::nullopt;
        number = saturating_add(saturating_multiply(number, 10), digit - '0');
    }
    return number;
}

void say(std::string_view sentence) {
    std::string line = format("weftcl: {}\n", sentence);
    [[maybe_unused]] ssize_t written = write(STDERR_FILENO, line.data(), line.size());
}

}  // namespace weftcl
