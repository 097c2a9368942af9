// What the transfers of buffers, images and SVM share.
#pragma once

#include "api/enqueue.h"
#include "core/memory.h"

namespace weftcl::api {

/// Reads `copy.from` into `copy.to`, or the other way round, as `type` says. `copy.from` lies in
/// `memory`.
void exchange(Queue& queue, cl_command_type type, const Memory& memory, Copy copy,
              EventArguments events, bool is_blocking);

SmallVector<std::byte, ALIGNMENT> read_pattern(const void* pattern, size_t pattern_size,
                                               uint64_t start, uint64_t size);

void check_map_flags(cl_bitfield flags);
void check_migration_flags(cl_bitfield flags);
void* map_part(Queue& queue, cl_command_type type, Memory& memory, Memory::Map map,
               EventArguments events, bool is_blocking);

}  // namespace weftcl::api
