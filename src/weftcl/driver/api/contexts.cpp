// Contexts.
#include "api/answer.h"
#include "api/platform.h"

namespace weftcl::api {
namespace {

Properties read_context_properties(const cl_properties* list) {
    Properties properties = read_properties(
        list, {CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC}, CL_INVALID_PROPERTY);
    auto ours = reinterpret_cast<cl_properties>(our_platform());
    if (property(properties, CL_CONTEXT_PLATFORM).value_or(ours) != ours)
        fail(CL_INVALID_PLATFORM, "CL_CONTEXT_PLATFORM is not WeftCL");
    if (property(properties, CL_CONTEXT_INTEROP_USER_SYNC).value_or(0) > 1)
        fail(CL_INVALID_PROPERTY, "CL_CONTEXT_INTEROP_USER_SYNC is not a cl_bool");
    return properties;
}

Answer context_info(const Context& context, cl_uint name) {
    switch (name) {
        case CL_CONTEXT_REFERENCE_COUNT: return as_uint(context.reference_count());
        case CL_CONTEXT_NUM_DEVICES: return as_uint(context.devices.size());
        case CL_CONTEXT_DEVICES: return as_handles(context.devices);
        case CL_CONTEXT_PROPERTIES: return as_words(context.properties);
        default: refuse_query(names::ContextInfo, name);
    }
}

}  // namespace

cl_context clCreateContext(const cl_properties* list, cl_uint count, const cl_device_id* handles,
                           ContextNotify notify, void* user_data) {
    Properties properties = read_context_properties(list);
    require_callback(notify, user_data);
    Devices devices = without_repeats(read_objects<Device>(count, handles, "devices"));
    return hand_out(create<Context>(devices, properties, notify, user_data));
}

cl_context clCreateContextFromType(const cl_properties* list, cl_device_type type,
                                   ContextNotify notify, void* user_data) {
    Properties properties = read_context_properties(list);
    require_callback(notify, user_data);
    Devices devices = devices_of_type(type);
    if (devices.empty())
        fail(CL_DEVICE_NOT_FOUND, "there is no {} device", name_of(names::DeviceType, type));
    return hand_out(create<Context>(devices, properties, notify, user_data));
}

void clRetainContext(cl_context handle) { retain<Context>(handle); }
void clReleaseContext(cl_context handle) { release<Context>(handle); }

void clSetContextDestructorCallback(cl_context handle, ContextDestructor notify, void* user_data) {
    Ref<Context> context = find<Context>(handle);
    require(notify, "pfn_notify");
    context->destructors.add(notify, user_data);
}

void clGetContextInfo(cl_context handle, cl_uint name, size_t room, void* value, size_t* size) {
    context_info(*find<Context>(handle), name).deliver(room, value, size);
}

}  // namespace weftcl::api
