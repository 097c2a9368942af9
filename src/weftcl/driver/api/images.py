"""Creating images, and queries about them."""

from struct import Struct
from typing import NamedTuple

from weftcl.driver import _native
from weftcl.driver.api import buffers, checks, encode
from weftcl.driver.core import formats
from weftcl.driver.core.context import CONTEXTS, Context
from weftcl.driver.core.memory import MEMORIES, ImageLayout, Memory
from weftcl.driver.devices.storage import Storage
from weftcl.driver.errors import CLError
from weftcl.opencl import ChannelOrder, ChannelType, ImageInfo, MemFlag, MemType, Status

_FORMAT = Struct("=2I")
_DESCRIPTOR = Struct("=I4x6Q2IQ")
_SIZE_NAMES = "image_width", "image_height", "image_depth", "image_array_size"
LAYERED = MemType.IMAGE1D_ARRAY, MemType.IMAGE2D_ARRAY, MemType.IMAGE3D


class _Descriptor(NamedTuple):
    type: int
    width: int
    height: int
    depth: int
    array_size: int
    row_pitch: int
    slice_pitch: int
    mip_levels: int = 0
    samples: int = 0
    parent: int = 0


def clCreateImage(context: int, flags: int, format: int, descriptor: int, pointer: int) -> int:
    return clCreateImageWithProperties(context, 0, flags, format, descriptor, pointer)


def clCreateImageWithProperties(
    handle: int, properties: int, flags: int, format: int, descriptor: int, pointer: int
) -> int:
    context = CONTEXTS[handle]
    given = buffers.read_memory_properties(properties)
    checks.require(descriptor, "image_desc", Status.INVALID_IMAGE_DESCRIPTOR)
    wanted = _Descriptor(*_DESCRIPTOR.unpack(_native.read(descriptor, _DESCRIPTOR.size)))
    return _create(context, flags, format, wanted, pointer, given)


def clCreateImage2D(
    handle: int, flags: int, format: int, width: int, height: int, row_pitch: int, pointer: int
) -> int:
    wanted = _Descriptor(MemType.IMAGE2D, width, height, 0, 0, row_pitch, 0)
    return _create_as_in_1_0(handle, flags, format, wanted, pointer)


def clCreateImage3D(handle: int, flags: int, format: int, *arguments: int) -> int:
    width, height, depth, row_pitch, slice_pitch, pointer = arguments
    wanted = _Descriptor(MemType.IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch)
    return _create_as_in_1_0(handle, flags, format, wanted, pointer)


def _create_as_in_1_0(
    handle: int, flags: int, format: int, wanted: _Descriptor, pointer: int
) -> int:
    try:
        return _create(CONTEXTS[handle], flags, format, wanted, pointer)
    except CLError as error:
        if error.status == Status.INVALID_IMAGE_DESCRIPTOR:
            error.status = Status.INVALID_IMAGE_SIZE
        raise


def _create(
    context: Context,
    flags: int,
    format: int,
    wanted: _Descriptor,
    pointer: int,
    properties: tuple[int, ...] = (),
) -> int:
    context.require_images()
    buffers.check_flags(flags)
    order, channel_type = _read_format(format, wanted.type)
    sizes = _check_sizes(wanted)
    buffers.check_host_pointer(flags, pointer)
    if (wanted.row_pitch or wanted.slice_pitch) and not (pointer or wanted.parent):
        raise _bad_descriptor("pitches are given, but host_ptr is NULL")
    pixel_bytes = formats.PIXEL_BYTES[order, channel_type]
    tight = ImageLayout(order, channel_type, pixel_bytes, *sizes, 0, 0)
    layout = _with_pitches(tight, wanted.row_pitch, wanted.slice_pitch * (wanted.type in LAYERED))
    if layout.size > context.max_allocation_bytes:
        sentence = f"the image has {layout.size} bytes, more than {context.max_allocation_bytes}"
        raise CLError(Status.INVALID_IMAGE_SIZE, sentence)

    parent = _find_parent(context, wanted, layout)
    if parent:
        flags = buffers.inherit_flags(flags, parent)
        layout = layout._replace(**_pitches(parent.layout or layout))
        storage, pointer = parent.storage.part(0, layout.size), parent.host_address
    elif flags & MemFlag.USE_HOST_PTR:
        storage = Storage(pointer, layout.size)
    else:
        host = None, pointer, layout.row_pitch, layout.slice_pitch
        layout = _with_pitches(tight, 0, 0)
        storage = Storage.allocate(layout.size)
        if pointer:
            inside = storage, 0, layout.row_pitch, layout.slice_pitch
            context.copy_now(inside, host, layout.extent)
        pointer = 0
    flags = flags or MemFlag.READ_WRITE
    return Memory(context, flags, storage, pointer, parent, wanted.type, layout, properties).handle


def _pitches(layout: ImageLayout) -> dict[str, int]:
    return {"row_pitch": layout.row_pitch, "slice_pitch": layout.slice_pitch}


def _bad_descriptor(sentence: str) -> CLError:
    return CLError(Status.INVALID_IMAGE_DESCRIPTOR, sentence)


def _read_format(pointer: int, image_type: int) -> tuple[int, int]:
    checks.require(pointer, "image_format", Status.INVALID_IMAGE_FORMAT_DESCRIPTOR)
    order, type = _FORMAT.unpack(_native.read(pointer, _FORMAT.size))
    if (order, type) in formats.offered(image_type):
        return order, type
    name = f"{ChannelOrder.name_of(order)} with {ChannelType.name_of(type)}"
    if formats.is_valid(order, type):
        raise CLError(Status.IMAGE_FORMAT_NOT_SUPPORTED, f"{name} is not offered for this image")
    raise CLError(Status.INVALID_IMAGE_FORMAT_DESCRIPTOR, f"{name} is not an image format")


def _check_sizes(wanted: _Descriptor) -> tuple[int, int, int, int]:
    if wanted.type not in formats.MAX_SIZES:
        raise _bad_descriptor(f"image_type {wanted.type:#x} is not a kind of image")
    if wanted.mip_levels or wanted.samples:
        raise _bad_descriptor("num_mip_levels and num_samples must be 0")
    sizes = []
    for name, size, limit in zip(
        _SIZE_NAMES, wanted[1:5], formats.MAX_SIZES[wanted.type], strict=True
    ):
        if limit and not 1 <= size <= limit:
            status = Status.INVALID_IMAGE_SIZE if size else Status.INVALID_IMAGE_DESCRIPTOR
            raise CLError(status, f"{name} is {size}, not from 1 to {limit}")
        sizes.append(size if limit else 1)
    width, height, depth, array_size = sizes
    return width, height, depth, array_size


def _with_pitches(layout: ImageLayout, row_pitch: int, slice_pitch: int) -> ImageLayout:
    row_bytes = layout.width * layout.pixel_bytes
    row_pitch = row_pitch or row_bytes
    slice_pitch = slice_pitch or row_pitch * layout.height
    if row_pitch < row_bytes or row_pitch % layout.pixel_bytes:
        raise _bad_descriptor(f"row pitch {row_pitch} is not whole pixels, {layout.width} or more")
    if slice_pitch < row_pitch * layout.height or slice_pitch % row_pitch:
        raise _bad_descriptor(
            f"slice pitch {slice_pitch} is not whole rows, {layout.height} or more"
        )
    return layout._replace(row_pitch=row_pitch, slice_pitch=slice_pitch)


def _find_parent(context: Context, wanted: _Descriptor, layout: ImageLayout) -> Memory | None:
    """The buffer whose bytes the image shows, or the 2D image that it shows in another order."""
    if not wanted.parent and wanted.type != MemType.IMAGE1D_BUFFER:
        return None
    parent = MEMORIES.get(wanted.parent)
    if parent is None or parent.context is not context:
        raise _bad_descriptor("mem_object is not a memory object of the context")
    if wanted.type not in (MemType.IMAGE1D_BUFFER, MemType.IMAGE2D):
        raise _bad_descriptor(f"a {MemType.name_of(wanted.type)} cannot have a mem_object")
    if parent.layout:
        shape = parent.layout._replace(order=layout.order, **_pitches(layout))
        if not parent.type == wanted.type == MemType.IMAGE2D or shape != layout:
            raise _bad_descriptor("mem_object differs in more than the order of its channels")
    elif layout.size > parent.storage.size:
        sentence = f"the image has {layout.size} bytes, and its buffer {parent.storage.size}"
        raise CLError(Status.INVALID_IMAGE_SIZE, sentence)
    return parent


def clGetSupportedImageFormats(
    handle: int, flags: int, type: int, room: int, array: int, count_pointer: int
) -> None:
    context = CONTEXTS[handle]
    buffers.check_flags(flags, MemFlag.KERNEL_READ_AND_WRITE)
    if type not in formats.MAX_SIZES:
        raise CLError(Status.INVALID_VALUE, f"image_type {type:#x} is not a kind of image")
    if array and not room:
        raise CLError(Status.INVALID_VALUE, "image_formats is given, but num_entries is 0")
    offered = formats.offered(type) if any(d.has_images for d in context.devices) else []
    if array:
        _native.write(array, b"".join(_FORMAT.pack(*format) for format in offered[:room]))
    checks.write_count(count_pointer, len(offered))


def layout_of(memory: Memory) -> ImageLayout:
    if memory.layout is None:
        raise CLError(Status.INVALID_MEM_OBJECT, "the memory object is a buffer, not an image")
    return memory.layout


def _size(image: Memory, dimension: int) -> bytes:
    """0 for a dimension that this kind of image lacks."""
    layout = layout_of(image)
    sizes = layout.width, layout.height, layout.depth, layout.array_size
    return encode.word(formats.MAX_SIZES[image.type][dimension] and sizes[dimension])


_QUERIES: checks.Queries[Memory] = {
    ImageInfo.FORMAT: lambda image: _FORMAT.pack(*layout_of(image)[:2]),
    ImageInfo.ELEMENT_SIZE: lambda image: encode.word(layout_of(image).pixel_bytes),
    ImageInfo.ROW_PITCH: lambda image: encode.word(layout_of(image).row_pitch),
    ImageInfo.SLICE_PITCH: lambda image: encode.word(
        layout_of(image).slice_pitch * (image.type in LAYERED)
    ),
    ImageInfo.WIDTH: lambda image: _size(image, 0),
    ImageInfo.HEIGHT: lambda image: _size(image, 1),
    ImageInfo.DEPTH: lambda image: _size(image, 2),
    ImageInfo.ARRAY_SIZE: lambda image: _size(image, 3),
    ImageInfo.BUFFER: lambda image: checks.handle_of(image.parent),
    ImageInfo.NUM_MIP_LEVELS: lambda image: encode.uint(0),
    ImageInfo.NUM_SAMPLES: lambda image: encode.uint(0),
}


def clGetImageInfo(handle: int, name: int, room: int, value: int, size_pointer: int) -> None:
    image = MEMORIES[handle]
    layout_of(image)
    checks.answer(checks.look_up(_QUERIES, image, name, ImageInfo), room, value, size_pointer)
