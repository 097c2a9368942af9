// BLAKE2b-256 (RFC 7693), as `digest` in protocol/encoding.py.
#pragma once

#include "support/basics.h"

namespace weftcl::client {

inline constexpr size_t DIGEST_BYTES = 32;

/// Of the parts, end to end.
std::string digest(std::initializer_list<std::string_view> parts);

std::string hexadecimal(std::string_view bytes);

}  // namespace weftcl::client
