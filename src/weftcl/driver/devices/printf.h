// Turns the records of `protocol/printf.py` into text on the program's stdout.
#pragma once

#include "devices/launch.h"

namespace weftcl {

/// `bytes` are those of the buffer after its count.
std::string render_records(const protocol::Code& code, Bytes bytes);

/// `buffer` is the printf buffer, or at least as much of its start as the launch has filled.
void print_records(const protocol::Code& code, Bytes buffer);

}  // namespace weftcl
