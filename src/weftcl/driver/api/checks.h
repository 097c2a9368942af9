// Checks and conventions that many entry points share.
#pragma once

#include "core/context.h"
#include "generated/functions.h"

namespace weftcl::api {

/// A constant's name in C, or its number if the group has none.
std::string name_of(std::span<const Named> group, int64_t value);

template <class Pointer>
void require(Pointer pointer, const char* name, cl_int status = CL_INVALID_VALUE) {
    if (!pointer) fail(status, "{} is NULL", name);
}

inline void require_flags(cl_bitfield flags, cl_bitfield allowed, const char* name) {
    if (flags & ~allowed)
        fail(CL_INVALID_VALUE, "{} has the unknown bits {}", name, Hex{flags & ~allowed});
}

template <class Function> void require_callback(Function function, const void* user_data) {
    if (user_data && !function)
        fail(CL_INVALID_VALUE, "user_data is given, but pfn_notify is NULL");
}

/// An optional array.
template <class T>
std::span<T> read_list(cl_uint count, T* items, const char* name,
                       cl_int status = CL_INVALID_VALUE) {
    if (!count != !items)
        fail(status, "{} {}, but its length is {}", name, items ? "is given" : "is NULL", count);
    return {items, count};
}

/// An array of at least one handle.
template <class T>
std::vector<Ref<T>> read_objects(cl_uint count, const typename T::Handle* handles,
                                 const char* name) {
    require(handles, name);
    std::vector<Ref<T>> objects;
    for (auto handle : read_list(count, handles, name)) objects.push_back(find<T>(handle));
    return objects;
}

/// Keeps the first of equal items.
template <class T> std::vector<T> without_repeats(const std::vector<T>& items) {
    std::vector<T> kept;
    for (const T& item : items)
        if (!contains(kept, item)) kept.push_back(item);
    return kept;
}

/// A list of names and values that ends with 0.
Properties read_properties(const cl_properties* list, std::initializer_list<cl_properties> known,
                           cl_int status);
std::optional<cl_properties> property(const Properties& properties, cl_properties name);

template <class T> void retain(typename T::Handle handle) { find<T>(handle)->retain(); }
template <class T> void release(typename T::Handle handle) { find<T>(handle)->release(T::KIND); }

}  // namespace weftcl::api
