// Reading the disk cache. The service writes it, and protocol/messages.py describes it.
#pragma once

#include "client/digest.h"
#include "client/identity.h"
#include "client/wire.h"

namespace weftcl::client::cache {

/// The one that the service writes, which is empty if there is none, and then the shared ones.
const std::vector<protocol::Blob>& folders();

template <class... Parts> std::string key(std::string_view kind, const Parts&... parts) {
    return digest({protocol::encode(std::tie(driver_version(), kind, parts...))});
}

/// The encoded value, if there is an intact entry that can be trusted.
std::optional<std::string> read_encoded(std::string_view key);

template <class T> std::optional<T> read(std::string_view key) {
    std::optional<std::string> encoded = read_encoded(key);
    T value{};
    if (!encoded || !protocol::decode(*encoded, value)) return std::nullopt;
    return value;
}

}  // namespace weftcl::client::cache
