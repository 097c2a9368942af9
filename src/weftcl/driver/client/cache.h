// The disk cache, which protocol/messages.py describes. The service writes nearly all of it.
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

/// For an update that is too small to start a service for. A failure only costs time.
void replace(std::string_view key, std::string encoded);

}  // namespace weftcl::client::cache
