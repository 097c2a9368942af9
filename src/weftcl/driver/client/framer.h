// Cuts the service's stream of bytes into messages.
#pragma once

#include "generated/layouts.h"

namespace weftcl::client {

class Framer {
public:
    void append(std::string_view bytes) { bytes_ += bytes; }

    std::optional<std::string> next_message() {
        using protocol::messages::GREETING;
        using protocol::messages::LENGTH_BYTES;
        if (!is_greeted_) {
            size_t position = bytes_.find(GREETING);
            if (position == std::string::npos) return std::nullopt;
            bytes_.erase(0, position + GREETING.size());
            is_greeted_ = true;
        }
        if (bytes_.size() < LENGTH_BYTES) return std::nullopt;
        auto length = load<uint64_t>(bytes_.data());
        if (bytes_.size() - LENGTH_BYTES < length) return std::nullopt;
        std::string message = bytes_.substr(LENGTH_BYTES, length);
        bytes_.erase(0, LENGTH_BYTES + length);
        return message;
    }

    /// What an interpreter has printed that never came to greet.
    std::string_view complaint() const { return is_greeted_ ? "" : std::string_view(bytes_); }

private:
    std::string bytes_;
    bool is_greeted_ = false;
};

}  // namespace weftcl::client
