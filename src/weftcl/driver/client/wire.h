// The encoding of protocol/encoding.py, which is version 2 of Python's `marshal`.
//
// Equal values give the same bytes here as there, so both sides arrive at the same cache keys.
#pragma once

#include "generated/messages.h"

namespace weftcl::protocol {

template <class T>
concept Structure = requires(T value) { value.fields(); };
template <class T>
concept Enumeration = std::is_enum_v<T>;

class Encoder {
public:
    void write(bool value);
    void write(uint64_t value);
    void write(std::string_view text);
    void write(const std::string& text) { write(std::string_view(text)); }
    void write(const char* text) { write(std::string_view(text)); }
    void write(const Blob& bytes);
    void write(Enumeration auto value) { write(words_of(value)[size_t(value)]); }
    void write(const Structure auto& value) { write(value.fields()); }
    template <class T> void write(const std::optional<T>& value) {
        if (value)
            write(*value);
        else
            bytes_ += 'N';
    }
    template <class T> void write(const std::vector<T>& items) { write_all(items); }
    template <class T, size_t N> void write(const std::array<T, N>& items) { write_all(items); }
    template <class... T> void write(const std::tuple<T...>& items) {
        write_head('(', sizeof...(T));
        std::apply([&](const auto&... item) { (write(item), ...); }, items);
    }

    std::string take() { return std::move(bytes_); }

private:
    void write_head(char tag, size_t count);
    void write_all(const auto& items) {
        write_head('(', items.size());
        for (const auto& item : items) write(item);
    }

    std::string bytes_;
};

/// Each `read` gives false if the bytes hold no value of that type. Any bytes are safe to read.
class Decoder {
public:
    explicit Decoder(std::string_view bytes) : rest_(bytes) {}

    bool read(bool& value);
    /// A negative number wraps around.
    bool read(uint64_t& value);
    bool read(std::string& text) { return read_text('u', text); }
    bool read(Blob& bytes) { return read_text('s', bytes); }
    template <Enumeration T> bool read(T& value) {
        std::string word;
        auto words = words_of(T{});
        if (!read(word) || !contains(words, word)) return false;
        value = T(std::find(words.begin(), words.end(), word) - words.begin());
        return true;
    }
    bool read(Structure auto& value) {
        auto fields = value.fields();
        return read(fields);
    }
    template <class T> bool read(std::optional<T>& value) {
        value.reset();
        return skip('N') || read(value.emplace());
    }
    template <class T> bool read(std::vector<T>& items) {
        items.clear();
        std::optional<uint32_t> count = read_head('(');
        while (count && items.size() < *count)
            if (!read(items.emplace_back())) return false;
        return count.has_value();
    }
    template <class T, size_t N> bool read(std::array<T, N>& items) { return read_each(items); }
    template <class... T> bool read(std::tuple<T...>& items) { return read_each(items); }

    /// The length of a tuple, whose items the caller goes on to read.
    std::optional<uint32_t> read_tuple() { return read_head('('); }
    std::string_view rest() const { return rest_; }

private:
    bool skip(char tag);
    std::optional<uint32_t> read_head(char tag);
    bool read_text(char tag, std::string& text);
    template <class Items> bool read_each(Items& items) {
        return read_head('(') == std::tuple_size_v<Items> &&
               std::apply([&](auto&... item) { return (read(item) && ...); }, items);
    }

    std::string_view rest_;
};

template <class T> std::string encode(const T& value) {
    Encoder encoder;
    encoder.write(value);
    return encoder.take();
}

template <class T> [[nodiscard]] bool decode(std::string_view bytes, T& value) {
    Decoder decoder(bytes);
    return decoder.read(value) && decoder.rest().empty();
}

}  // namespace weftcl::protocol
