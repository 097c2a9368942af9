#include "devices/printf.h"

#include "generated/layouts.h"
#include "support/text.h"

namespace weftcl {
namespace {

namespace records = protocol::printf;
using records::SLOT_BYTES;

/// A string, or the 64 bits of each element of a number.
using Argument = std::variant<std::string, std::vector<uint64_t>>;

/// One match of `CONVERSION` in protocol/printf.py.
struct Conversion {
    std::string_view whole, style, length;
    char letter;
};

/// `text` starts with a percent sign.
std::optional<Conversion> parse_conversion(std::string_view text) {
    size_t at = 1;
    auto skip_any = [&](std::string_view characters, size_t most) {
        size_t start = at;
        while (at - start < most && at < text.size() && contains(characters, text[at])) at++;
        return at > start;
    };
    auto skip_one_of = [&](std::initializer_list<std::string_view> words) {
        for (std::string_view word : words)
            if (text.substr(at).starts_with(word))
                return text.substr(std::exchange(at, at + word.size()), word.size());
        return std::string_view();
    };
    skip_any("-+ #0", 5);
    skip_any("0123456789", 4);
    if (skip_any(".", 1)) skip_any("0123456789", 4);
    std::string_view style = text.substr(0, at);
    skip_one_of({"v2", "v3", "v4", "v8", "v16"});
    std::string_view length = skip_one_of({"hh", "hl", "h", "ll", "l", "z", "t"});
    if (!skip_any("diouxXfFeEgGaAcsp", 1)) return std::nullopt;
    return Conversion{text.substr(0, at), style, length, text[at - 1]};
}

/// The C library formats each value.
template <class Value>
void append(std::string& text, const Conversion& conversion, std::string_view ending, Value value) {
    std::string pattern = std::string(conversion.style).append(ending);
    size_t start = text.size(),
           size = std::max(std::snprintf(nullptr, 0, pattern.c_str(), value), 0);
    text.resize(start + size);
    std::snprintf(&text[start], size + 1, pattern.c_str(), value);
}

void append_number(std::string& text, const Conversion& conversion, uint64_t bits) {
    std::string_view letter(&conversion.letter, 1), length = conversion.length;
    if (contains(std::string_view("fFeEgGaA"), conversion.letter))
        return append(text, conversion, letter, std::bit_cast<double>(bits));
    if (letter == "c") return append(text, conversion, letter, int(bits & 0xFF));
    if (letter == "p") return append(text, conversion, "s", format("{}", Hex{bits, 16}).c_str());
    int unused = length == "hh"                     ? 56
                 : length == "h"                    ? 48
                 : length == "hl" || length.empty() ? 32
                                                    : 0;
    bits <<= unused;
    bits = letter == "d" || letter == "i" ? int64_t(bits) >> unused : bits >> unused;
    append(text, conversion, format("ll{}", letter), static_cast<unsigned long long>(bits));
}

/// A conversion that has no argument, or a number in place of a string, is printed as it stands.
void append_conversion(std::string& text, const Conversion& conversion, const Argument* argument) {
    const auto* string = std::get_if<std::string>(argument);
    const auto* numbers = std::get_if<std::vector<uint64_t>>(argument);
    if (string && conversion.letter == 's') {
        append(text, conversion, "s", string->c_str());
    } else if (numbers && conversion.letter != 's') {
        for (size_t i = 0; i < numbers->size(); i++)
            append_number(text.append(i ? "," : ""), conversion, (*numbers)[i]);
    } else {
        text += conversion.whole;
    }
}

void append_call(std::string& text, std::string_view pattern, std::span<const Argument> arguments) {
    for (size_t used = 0; !pattern.empty();) {
        size_t length = 1;
        if (pattern.starts_with("%%")) {
            text += '%';
            length = 2;
        } else if (auto conversion = pattern[0] == '%' ? parse_conversion(pattern) : std::nullopt) {
            append_conversion(text, *conversion,
                              used < arguments.size() ? &arguments[used++] : nullptr);
            length = conversion->whole.size();
        } else {
            text += pattern[0];
        }
        pattern.remove_prefix(length);
    }
}

/// A kernel that writes out of bounds can spoil the records, so no read trusts them.
class Reader {
public:
    explicit Reader(Bytes bytes) : rest_(bytes) {}

    bool is_at_end() const { return rest_.size() < SLOT_BYTES; }
    uint64_t slot() {
        uint64_t value = is_at_end() ? 0 : load<uint64_t>(rest_.data());
        skip(SLOT_BYTES);
        return value;
    }
    std::string string() {
        const char* start = reinterpret_cast<const char*>(rest_.data());
        std::string text(start, strnlen(start, rest_.size()));
        skip(round_up(text.size() + 1, SLOT_BYTES));
        return text;
    }

private:
    void skip(size_t bytes) { rest_ = rest_.subspan(std::min(bytes, rest_.size())); }

    Bytes rest_;
};

}  // namespace

std::string render_records(const protocol::Code& code, Bytes bytes) {
    Reader reader(bytes);
    std::string text;
    while (!reader.is_at_end()) {
        uint64_t index = reader.slot();
        if (index >= code.printf_calls.size()) break;  // The index FULL is no call's.
        auto [pattern, forms] = code.printf_calls[index];
        std::vector<Argument> arguments;
        for (const std::string& form : forms) {
            if (form == records::FORMAT) {
                pattern = reader.string();
            } else if (form == records::STRING) {
                arguments.emplace_back(reader.string());
            } else {
                std::vector<uint64_t> elements(
                    std::min<uint64_t>(parse_number(form).value_or(0), 16));
                for (uint64_t& element : elements) element = reader.slot();
                arguments.emplace_back(std::move(elements));
            }
        }
        append_call(text, pattern, arguments);
    }
    return text;
}

void print_records(const protocol::Code& code, Bytes buffer) {
    auto asked = load<uint64_t>(buffer.data());
    if (!asked) return;
    Bytes filled = buffer.subspan(SLOT_BYTES, std::min(asked, buffer.size() - SLOT_BYTES));
    std::string text = render_records(code, filled);
    // It goes through C's stream, in order with a C program's own output.
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
    constexpr uint64_t ROOM = protocol::features::PRINTF_BUFFER_BYTES;
    if (asked > ROOM - SLOT_BYTES)
        say(format("a kernel filled the printf buffer of {} bytes; the rest is lost", ROOM));
}

}  // namespace weftcl
