"""Reading, writing, copying, filling and mapping images."""

from collections.abc import Callable

from weftcl.driver import _native
from weftcl.driver.api import checks, regions, transfers
from weftcl.driver.api.buffers import find_buffer
from weftcl.driver.api.enqueue import publish, read_waits
from weftcl.driver.api.images import LAYERED, layout_of
from weftcl.driver.core import formats
from weftcl.driver.core.memory import MEMORIES, Memory
from weftcl.driver.core.queue import QUEUES, Queue
from weftcl.driver.devices.interface import Place
from weftcl.driver.errors import CLError
from weftcl.opencl import ChannelOrder, CommandType, MemType, Status
from weftcl.protocol.kernel import Size


def _find_image(queue: Queue, handle: int) -> Memory:
    image = MEMORIES[handle]
    layout_of(image)
    queue.context.require_own(image.context, "image")
    if not queue.device.has_images:
        raise CLError(Status.INVALID_OPERATION, f"{queue.device.facts.name} has no images")
    return image


def _window(image: Memory, origin_pointer: int, region_pointer: int) -> tuple[Place, Size]:
    """Where a region of pixels lies, and its extent. The layers of a 1D array count as rows."""
    layout = layout_of(image)
    origin = regions.read_size(origin_pointer, "origin")
    region = regions.read_region(region_pointer)
    _, rows, slices = layout.extent
    row_pitch, slice_pitch = layout.row_pitch, layout.slice_pitch
    if image.type == MemType.IMAGE1D_ARRAY:
        rows, slices, row_pitch, slice_pitch = slices, 1, slice_pitch, layout.size
    bounds = layout.width, rows, slices
    if any(start + size > end for start, size, end in zip(origin, region, bounds, strict=True)):
        sentence = f"region {region} at origin {origin} reaches past the image's {bounds}"
        raise CLError(Status.INVALID_VALUE, sentence)
    start = origin[0] * layout.pixel_bytes + origin[1] * row_pitch + origin[2] * slice_pitch
    extent = region[0] * layout.pixel_bytes, region[1], region[2]
    return (image.storage, start, row_pitch, slice_pitch), extent


def _with_host(type: int) -> Callable[..., None]:
    def read_or_write(queue_handle: int, handle: int, blocking: int, *arguments: int) -> None:
        origin, region, row_pitch, slice_pitch, pointer, count, wait_list, event = arguments
        queue = QUEUES[queue_handle]
        image = _find_image(queue, handle)
        inside, extent = _window(image, origin, region)
        checks.require(pointer, "ptr")
        if image.type == MemType.IMAGE1D_ARRAY:
            row_pitch, slice_pitch = slice_pitch or row_pitch, 0
        elif image.type not in LAYERED and slice_pitch:
            raise CLError(Status.INVALID_VALUE, "slice_pitch must be 0 for a 1D or 2D image")
        host = regions.place(pointer, (0, 0, 0), row_pitch, slice_pitch, extent)
        waits = read_waits(queue, count, wait_list)
        transfers.exchange(queue, type, image, inside, host, extent, waits, event, blocking)

    return read_or_write


clEnqueueReadImage = _with_host(CommandType.READ_IMAGE)
clEnqueueWriteImage = _with_host(CommandType.WRITE_IMAGE)


def clEnqueueCopyImage(queue_handle: int, *arguments: int) -> None:
    source_handle, to_handle, source_origin, to_origin, region, count, wait_list, event = arguments
    queue = QUEUES[queue_handle]
    source_image, to_image = _find_image(queue, source_handle), _find_image(queue, to_handle)
    if layout_of(source_image)[:2] != layout_of(to_image)[:2]:
        raise CLError(Status.IMAGE_FORMAT_MISMATCH, "the two images have different formats")
    source, extent = _window(source_image, source_origin, region)
    to, _ = _window(to_image, to_origin, region)
    waits = read_waits(queue, count, wait_list)
    regions.require_apart(to, source, extent)
    publish(queue, CommandType.COPY_IMAGE, queue.stream.copy(to, source, extent, waits), event)


def _with_buffer(
    queue: Queue, image_handle: int, origin: int, region: int, buffer_handle: int, offset: int
) -> tuple[Place, Place, Size]:
    image, buffer = _find_image(queue, image_handle), find_buffer(queue.context, buffer_handle)
    if image.parent is buffer and image.type == MemType.IMAGE1D_BUFFER:
        raise CLError(Status.INVALID_MEM_OBJECT, "the image is made from this very buffer")
    in_image, extent = _window(image, origin, region)
    return in_image, regions.place(buffer.storage, (offset, 0, 0), 0, 0, extent), extent


def clEnqueueCopyImageToBuffer(queue_handle: int, *arguments: int) -> None:
    image, buffer, origin, region, offset, count, wait_list, event = arguments
    queue = QUEUES[queue_handle]
    source, to, extent = _with_buffer(queue, image, origin, region, buffer, offset)
    command = queue.stream.copy(to, source, extent, read_waits(queue, count, wait_list))
    publish(queue, CommandType.COPY_IMAGE_TO_BUFFER, command, event)


def clEnqueueCopyBufferToImage(queue_handle: int, *arguments: int) -> None:
    buffer, image, offset, origin, region, count, wait_list, event = arguments
    queue = QUEUES[queue_handle]
    to, source, extent = _with_buffer(queue, image, origin, region, buffer, offset)
    command = queue.stream.copy(to, source, extent, read_waits(queue, count, wait_list))
    publish(queue, CommandType.COPY_BUFFER_TO_IMAGE, command, event)


def clEnqueueFillImage(queue_handle: int, handle: int, *arguments: int) -> None:
    color, origin, region, count, wait_list, event = arguments
    queue = QUEUES[queue_handle]
    image = _find_image(queue, handle)
    checks.require(color, "fill_color")
    to, extent = _window(image, origin, region)
    layout = layout_of(image)
    channels = _native.read(color, 4) * 4 if layout.order == ChannelOrder.DEPTH else None
    pixel = formats.encode_pixel(layout.order, layout.type, channels or _native.read(color, 16))
    command = queue.stream.fill(to, pixel, extent, read_waits(queue, count, wait_list))
    publish(queue, CommandType.FILL_IMAGE, command, event)


def clEnqueueMapImage(queue_handle: int, handle: int, *arguments: int) -> int:
    blocking, flags, origin, region, row_pointer, slice_pointer, count, wait_list, event = arguments
    queue = QUEUES[queue_handle]
    image = _find_image(queue, handle)
    (_, start, row_pitch, slice_pitch), extent = _window(image, origin, region)
    checks.require(row_pointer, "image_row_pitch")
    if image.type in LAYERED:
        checks.require(slice_pointer, "image_slice_pitch")
    layout = layout_of(image)
    _native.write_word(row_pointer, layout.row_pitch)
    if slice_pointer:
        _native.write_word(slice_pointer, layout.slice_pitch * (image.type in LAYERED))
    part = image.storage.part(start, regions.span(row_pitch, slice_pitch, extent))
    type, waits = CommandType.MAP_IMAGE, read_waits(queue, count, wait_list)
    return transfers.map_part(queue, type, image, part, flags, waits, event, blocking)
