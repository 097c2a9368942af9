// What the functions that record into a command buffer share.
#pragma once

#include "api/checks.h"
#include "core/command_buffer.h"

namespace weftcl::api {

Ref<CommandBuffer> find_recording(cl_command_buffer_khr handle, cl_command_queue queue);
std::span<const cl_uint> read_sync_points(cl_uint count, const cl_uint* list);
/// Whether the property `name` promises that no update adds work-groups. Nothing here relies on it.
bool asserts_group_count(const Properties& properties, cl_properties name);

}  // namespace weftcl::api
