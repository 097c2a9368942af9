"""Samplers."""

from weftcl.driver.api import checks, encode
from weftcl.driver.core.context import CONTEXTS
from weftcl.driver.core.memory import SAMPLERS, Sampler
from weftcl.driver.errors import CLError
from weftcl.opencl import AddressingMode, FilterMode, SamplerInfo, Status

_DEFAULTS = {
    SamplerInfo.NORMALIZED_COORDS: 1,
    SamplerInfo.ADDRESSING_MODE: AddressingMode.CLAMP,
    SamplerInfo.FILTER_MODE: FilterMode.NEAREST,
}


def clCreateSampler(
    handle: int, normalized: int, addressing: int, filter: int, properties: tuple[int, ...] = ()
) -> int:
    context = CONTEXTS[handle]
    context.require_images()
    if normalized > 1:
        raise CLError(Status.INVALID_VALUE, f"normalized_coords is {normalized}, not a cl_bool")
    if addressing not in AddressingMode.members().values():
        raise CLError(Status.INVALID_VALUE, f"{addressing:#x} is not an addressing mode")
    if filter not in FilterMode.members().values():
        raise CLError(Status.INVALID_VALUE, f"{filter:#x} is not a filter mode")
    return Sampler(context, bool(normalized), addressing, filter, properties).handle


def clCreateSamplerWithProperties(handle: int, pointer: int) -> int:
    CONTEXTS[handle]
    properties = checks.read_properties(pointer, tuple(_DEFAULTS), Status.INVALID_VALUE)
    normalized, addressing, filter = (_DEFAULTS | properties).values()
    given = checks.as_given(pointer, properties)
    return clCreateSampler(handle, normalized, addressing, filter, given)


_QUERIES: checks.Queries[Sampler] = {
    SamplerInfo.REFERENCE_COUNT: checks.reference_count,
    SamplerInfo.CONTEXT: lambda sampler: checks.handle_of(sampler.context),
    SamplerInfo.NORMALIZED_COORDS: lambda sampler: encode.uint(sampler.normalized),
    SamplerInfo.ADDRESSING_MODE: lambda sampler: encode.uint(sampler.addressing),
    SamplerInfo.FILTER_MODE: lambda sampler: encode.uint(sampler.filter),
    SamplerInfo.PROPERTIES: lambda sampler: encode.words(sampler.properties),
}

clGetSamplerInfo = checks.info_function(SAMPLERS, _QUERIES, SamplerInfo)
clRetainSampler, clReleaseSampler = checks.counting_functions(SAMPLERS)
