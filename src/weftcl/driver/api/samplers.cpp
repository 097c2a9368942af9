// Samplers.
#include "api/answer.h"
#include "core/memory.h"

namespace weftcl::api {
namespace {

cl_sampler create_sampler(const Ref<Context>& context, uint64_t normalized, uint64_t addressing,
                          uint64_t filter, Properties properties) {
    context->require_images();
    if (normalized > 1)
        fail(CL_INVALID_VALUE, "normalized_coords is {}, not a cl_bool", normalized);
    if (addressing < CL_ADDRESS_NONE || addressing > CL_ADDRESS_MIRRORED_REPEAT)
        fail(CL_INVALID_VALUE, "{} is not an addressing mode", Hex{addressing});
    if (filter != CL_FILTER_NEAREST && filter != CL_FILTER_LINEAR)
        fail(CL_INVALID_VALUE, "{} is not a filter mode", Hex{filter});
    return hand_out(
        create<Sampler>(context, normalized, addressing, filter, std::move(properties)));
}

Answer sampler_info(const Sampler& sampler, cl_uint name) {
    switch (name) {
        case CL_SAMPLER_REFERENCE_COUNT: return as_uint(sampler.reference_count());
        case CL_SAMPLER_CONTEXT: return as_handle(sampler.context);
        case CL_SAMPLER_NORMALIZED_COORDS: return as_bool(sampler.is_normalized);
        case CL_SAMPLER_ADDRESSING_MODE: return as_uint(sampler.addressing);
        case CL_SAMPLER_FILTER_MODE: return as_uint(sampler.filter);
        case CL_SAMPLER_PROPERTIES: return as_words(sampler.properties);
        default: refuse_query(names::SamplerInfo, name);
    }
}

}  // namespace

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_uint addressing,
                           cl_uint filter) {
    return create_sampler(find<Context>(context), normalized, addressing, filter, {});
}

cl_sampler clCreateSamplerWithProperties(cl_context handle, const cl_properties* list) {
    Ref<Context> context = find<Context>(handle);
    Properties given = read_properties(
        list, {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE},
        CL_INVALID_VALUE);
    return create_sampler(context, property(given, CL_SAMPLER_NORMALIZED_COORDS).value_or(1),
                          property(given, CL_SAMPLER_ADDRESSING_MODE).value_or(CL_ADDRESS_CLAMP),
                          property(given, CL_SAMPLER_FILTER_MODE).value_or(CL_FILTER_NEAREST),
                          given);
}

void clRetainSampler(cl_sampler handle) { retain<Sampler>(handle); }
void clReleaseSampler(cl_sampler handle) { release<Sampler>(handle); }

void clGetSamplerInfo(cl_sampler handle, cl_uint name, size_t room, void* value, size_t* size) {
    sampler_info(*find<Sampler>(handle), name).deliver(room, value, size);
}

}  // namespace weftcl::api
