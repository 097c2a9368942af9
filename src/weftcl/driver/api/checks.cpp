#include "api/checks.h"

namespace weftcl::api {

std::string name_of(std::span<const Named> group, int64_t value) {
    for (const Named& constant : group)
        if (constant.value == value) return constant.name;
    return value < 0 ? format("{}", value) : format("{}", Hex{uint64_t(value), 4});
}

Properties read_properties(const cl_properties* list, std::initializer_list<cl_properties> known,
                           cl_int status) {
    if (!list) return {};
    Properties properties;
    for (; list[0]; list += 2) {
        if (property(properties, list[0])) fail(status, "properties has {} twice", Hex{list[0]});
        if (!contains(known, list[0]))
            fail(status, "properties has {} though it is not a property here", Hex{list[0]});
        properties.insert(properties.end(), list, list + 2);
    }
    properties.push_back(0);
    return properties;
}

std::optional<cl_properties> property(const Properties& properties, cl_properties name) {
    for (size_t i = 0; i + 1 < properties.size(); i += 2)
        if (properties[i] == name) return properties[i + 1];
    return std::nullopt;
}

}  // namespace weftcl::api
