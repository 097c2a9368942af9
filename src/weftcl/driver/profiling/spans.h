// The file in which `weftcl run --profile` gathers what each process has done.
#pragma once

#include "generated/messages.h"

namespace weftcl::profiling {

/// Nothing is held back, as the program may crash, and no descriptor is kept, as it may close it.
void append(const std::string& path, std::string_view records);
void write(std::span<const protocol::Span> spans);

}  // namespace weftcl::profiling
