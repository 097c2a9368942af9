// Rectangles of bytes, as transfers name them.
#pragma once

#include "devices/command.h"

namespace weftcl::api {

Size read_size(const size_t* sizes, const char* name);
Size read_region(const size_t* region);

/// The bytes from a rectangle's first to its last.
uint64_t span_of(const Place& place, const Size& extent);

/// A rectangle at `origin` in `memory`, whose pitches are the program's. A pitch of 0 leaves no
/// gaps.
Place rectangle(Place memory, const Size& origin, const Size& extent);

void require_apart(const Copy& copy);

}  // namespace weftcl::api
