"""Check the range of a launch."""

from struct import Struct

from weftcl.driver.devices.interface import Processor, Range
from weftcl.driver.errors import CLError
from weftcl.opencl import Status
from weftcl.protocol.kernel import Kernel, Size

_PACKED_RANGE = Struct("=I3?x9Q")
"""Dimensions; whether the offset, global size and local size were given; and those three."""
_SIZE_LIMIT = 2**64
_ITEM_LIMIT = 2**63


def parse_range(packed: bytes, kernel: Kernel, processor: Processor) -> Range:
    """A global size that is not given counts as 0, and runs nothing."""
    dimensions, _, _, has_local, *numbers = _PACKED_RANGE.unpack(packed)
    if not 1 <= dimensions <= 3:
        raise CLError(Status.INVALID_WORK_DIMENSION, f"work_dim is {dimensions}, not 1, 2 or 3")
    offset = numbers[0], numbers[1], numbers[2]
    size = _padded(numbers[3:6], dimensions)
    if size[0] * size[1] * size[2] >= _ITEM_LIMIT:
        sentence = f"global_work_size {size[:dimensions]} has 2^63 work-items or more"
        raise CLError(Status.INVALID_GLOBAL_WORK_SIZE, sentence)
    if any(start + count >= _SIZE_LIMIT for start, count in zip(offset, size, strict=True)):
        sentence = "global_work_offset plus global_work_size does not fit a size_t"
        raise CLError(Status.INVALID_GLOBAL_OFFSET, sentence)
    local = _padded(numbers[6:], dimensions) if has_local else kernel.required_local_size
    if local and all(size):
        _check_local_size(local, size, kernel, processor)
    return Range(dimensions, offset, size, local)


def divides(local: Size, size: Size) -> bool:
    return not (size[0] % local[0] or size[1] % local[1] or size[2] % local[2])


def _padded(sizes: list[int], dimensions: int) -> Size:
    return sizes[0], sizes[1] if dimensions > 1 else 1, sizes[2] if dimensions > 2 else 1


def _check_local_size(local: Size, size: Size, kernel: Kernel, processor: Processor) -> None:
    limits, most = processor.facts.max_local_size, processor.max_group_items(kernel)
    if any(count > limit for count, limit in zip(local, limits, strict=True)):
        sentence = f"local_work_size {local} is past the device's limits {limits}"
        raise CLError(Status.INVALID_WORK_ITEM_SIZE, sentence)
    if not 0 < local[0] * local[1] * local[2] <= most:
        problem = f"must have from 1 to {most} work-items"
    elif kernel.required_local_size not in (None, local):
        problem = f"is not the {kernel.required_local_size} that {kernel.name} requires"
    elif kernel.uniform_groups and not divides(local, size):
        problem = f"does not divide global_work_size {size} (-cl-std=CL3.0 allows that)"
    else:
        return
    raise CLError(Status.INVALID_WORK_GROUP_SIZE, f"local_work_size {local} {problem}")
