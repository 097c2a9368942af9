#include "api/answer.h"

namespace weftcl::api {

void Answer::deliver(size_t room, void* value, size_t* size) const {
    if (value && room < bytes.size())
        fail(CL_INVALID_VALUE, "param_value_size is {}, but the answer has {} bytes", room,
             bytes.size());
    if (value) std::memcpy(value, bytes.data(), bytes.size());
    if (size) *size = bytes.size();
}

Answer as_uint(cl_uint value) { return {{reinterpret_cast<const char*>(&value), sizeof value}}; }

Answer as_word(uint64_t value) { return as_words({&value, 1}); }

Answer as_words(std::span<const uint64_t> values) {
    const char* start = reinterpret_cast<const char*>(values.data());
    return {{start, start + values.size_bytes()}};
}

Answer as_pointer(const void* pointer) { return as_word(reinterpret_cast<uintptr_t>(pointer)); }

Answer as_string(std::string_view text) { return {std::string(text) + '\0'}; }

Answer as_version(Version version) { return as_uint(version[0] << 22 | version[1] << 12); }

std::string named_version(std::string_view name, Version version, uint64_t patch) {
    constexpr size_t NAME_BYTES = 64;
    Answer number = as_uint(load<cl_uint>(as_version(version).bytes.data()) | patch);
    return number.bytes.append(name).append(NAME_BYTES - name.size(), '\0');
}

Answer as_extensions(std::span<const std::string_view> names) {
    std::string list;
    for (std::string_view name : names) list.append(list.empty() ? "" : " ").append(name);
    return as_string(list);
}

Answer as_versioned_extensions(std::span<const std::string_view> names) {
    Answer answer;
    for (std::string_view name : names) {
        Size version{1, 0, 0};
        for (const auto& [later, its_version] : protocol::features::LATER_VERSIONS)
            if (later == name) version = its_version;
        answer.bytes += named_version(name, {version[0], version[1]}, version[2]);
    }
    return answer;
}

Answer as_handles(const Devices& devices) {
    Answer answer;
    for (const Ref<Device>& device : devices) answer.bytes += as_handle(device).bytes;
    return answer;
}

void refuse_query(std::span<const Named> group, cl_uint name) {
    fail(CL_INVALID_VALUE, "param_name {} has no answer here", name_of(group, name));
}

}  // namespace weftcl::api
