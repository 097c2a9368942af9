// Copies and fills of host memory. `first` and `end` count through the bytes of the extent, as if
// its rows lay end to end.
#pragma once

#include "devices/command.h"

namespace weftcl::host {

void copy_bytes(const Copy& copy, uint64_t first, uint64_t end);
/// `first` is a multiple of the pattern's size.
void fill_bytes(const Fill& fill, uint64_t first, uint64_t end);

}  // namespace weftcl::host
