// The answers of the clGet*Info functions, as the bytes of OpenCL's C types.
#pragma once

#include "api/checks.h"

namespace weftcl::api {

struct Answer {
    void deliver(size_t room, void* value, size_t* size) const;

    std::string bytes;
};

using Version = std::array<uint64_t, 2>;

Answer as_uint(cl_uint value);
inline Answer as_bool(bool value) { return as_uint(value); }
/// A size_t, a cl_ulong or a bitfield.
Answer as_word(uint64_t value);
Answer as_words(std::span<const uint64_t> values);
Answer as_pointer(const void* pointer);
Answer as_string(std::string_view text);
Answer as_version(Version version);
/// One cl_name_version.
std::string named_version(std::string_view name, Version version, uint64_t patch = 0);
Answer as_extensions(std::span<const std::string_view> names);
Answer as_versioned_extensions(std::span<const std::string_view> names);

template <class T> Answer as_handle(const Ref<T>& object) {
    return as_pointer(handle_of(object.get()));
}
Answer as_handles(const Devices& devices);

[[noreturn]] void refuse_query(std::span<const Named> group, cl_uint name);

}  // namespace weftcl::api
