// The file in which `weftcl run --profile` gathers what each process has done.
#pragma once

#include "generated/messages.h"

namespace weftcl::profiling {

/// It buffers nothing, since the program may crash, and keeps no descriptor that could be closed.
void append(const std::string& path, std::string_view records);
void write(std::span<const protocol::Span> spans);

}  // namespace weftcl::profiling
