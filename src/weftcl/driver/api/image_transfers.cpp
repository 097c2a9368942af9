// Reading, writing, copying, filling and mapping images.
#include "api/buffers.h"
#include "api/images.h"
#include "api/regions.h"
#include "api/transfers.h"
#include "core/formats.h"

namespace weftcl::api {
namespace {

Ref<Memory> find_image_for(const Queue& queue, cl_mem handle) {
    Ref<Memory> image = find_image(handle);
    queue.context->require_own(image->context, "image");
    if (!queue.device->has_images())
        fail(CL_INVALID_OPERATION, "{} has no images", queue.device->name());
    return image;
}

struct Window {
    Place place;
    Size extent;
};

/// Where a region of pixels lies. The layers of a 1D array count as rows.
Window window(const Memory& image, const size_t* origin_sizes, const size_t* region_sizes) {
    const ImageLayout& layout = *image.layout;
    Size origin = read_size(origin_sizes, "origin"), region = read_region(region_sizes);
    Size bounds{layout.width, layout.height, layout.depth * layout.array_size};
    Place place{image.storage, 0, layout.row_pitch, layout.slice_pitch};
    if (image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
        std::swap(bounds[1], bounds[2]);
        place.row_pitch = std::exchange(place.slice_pitch, layout.bytes());
    }
    for (size_t d = 0; d < 3; d++)
        if (saturating_add(origin[d], region[d]) > bounds[d])
            fail(CL_INVALID_VALUE, "region {} at origin {} reaches past the image's {}", region,
                 origin, bounds);
    place.start = origin[0] * layout.pixel_bytes + origin[1] * place.row_pitch +
                  origin[2] * place.slice_pitch;
    return {place, {region[0] * layout.pixel_bytes, region[1], region[2]}};
}

void exchange_image(cl_command_type type, cl_command_queue queue_handle, cl_mem handle,
                    bool is_blocking, const size_t* origin, const size_t* region, Place host,
                    EventArguments events) {
    Ref<Queue> queue = find<Queue>(queue_handle);
    Ref<Memory> image = find_image_for(*queue, handle);
    auto [inside, extent] = window(*image, origin, region);
    require(host.start, "ptr");
    if (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY && host.slice_pitch)
        host.row_pitch = host.slice_pitch;
    // The specification wants 0 here, but programs pass the size of a 2D image, and others allow
    // it.
    if (image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY || !formats::is_layered(image->type))
        host.slice_pitch = 0;
    exchange(*queue, type, *image, {rectangle(host, {}, extent), inside, extent}, events,
             is_blocking);
}

/// From the image to the buffer.
Copy with_buffer(const Queue& queue, cl_mem image_handle, const size_t* origin,
                 const size_t* region, cl_mem buffer_handle, size_t offset) {
    Ref<Memory> image = find_image_for(queue, image_handle);
    Ref<Memory> buffer = find_buffer(*queue.context, buffer_handle);
    if (image->parent == buffer && image->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        fail(CL_INVALID_MEM_OBJECT, "the image is made from this very buffer");
    auto [in_image, extent] = window(*image, origin, region);
    return {rectangle({buffer->storage}, {offset, 0, 0}, extent), in_image, extent};
}

}  // namespace

void clEnqueueReadImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                        const size_t* origin, const size_t* region, size_t row_pitch,
                        size_t slice_pitch, void* pointer, cl_uint count, const cl_event* waits,
                        cl_event* event) {
    exchange_image(CL_COMMAND_READ_IMAGE, queue, image, blocking, origin, region,
                   Place::at(pointer, row_pitch, slice_pitch), {count, waits, event});
}

void clEnqueueWriteImage(cl_command_queue queue, cl_mem image, cl_bool blocking,
                         const size_t* origin, const size_t* region, size_t row_pitch,
                         size_t slice_pitch, const void* pointer, cl_uint count,
                         const cl_event* waits, cl_event* event) {
    exchange_image(CL_COMMAND_WRITE_IMAGE, queue, image, blocking, origin, region,
                   Place::at(pointer, row_pitch, slice_pitch), {count, waits, event});
}

void clEnqueueCopyImage(cl_command_queue queue_handle, cl_mem from_handle, cl_mem to_handle,
                        const size_t* from_origin, const size_t* to_origin, const size_t* region,
                        cl_uint count, const cl_event* waits, cl_event* event) {
    Ref<Queue> queue = find<Queue>(queue_handle);
    Ref<Memory> from = find_image_for(*queue, from_handle), to = find_image_for(*queue, to_handle);
    if (from->layout->format != to->layout->format)
        fail(CL_IMAGE_FORMAT_MISMATCH, "the two images have different formats");
    auto [source, extent] = window(*from, from_origin, region);
    Copy copy{window(*to, to_origin, region).place, source, extent};
    require_apart(copy);
    enqueue(*queue, CL_COMMAND_COPY_IMAGE, std::move(copy), {count, waits, event});
}

void clEnqueueCopyImageToBuffer(cl_command_queue queue_handle, cl_mem image, cl_mem buffer,
                                const size_t* origin, const size_t* region, size_t offset,
                                cl_uint count, const cl_event* waits, cl_event* event) {
    Ref<Queue> queue = find<Queue>(queue_handle);
    enqueue(*queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER,
            with_buffer(*queue, image, origin, region, buffer, offset), {count, waits, event});
}

void clEnqueueCopyBufferToImage(cl_command_queue queue_handle, cl_mem buffer, cl_mem image,
                                size_t offset, const size_t* origin, const size_t* region,
                                cl_uint count, const cl_event* waits, cl_event* event) {
    Ref<Queue> queue = find<Queue>(queue_handle);
    Copy copy = with_buffer(*queue, image, origin, region, buffer, offset);
    std::swap(copy.to, copy.from);
    enqueue(*queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, std::move(copy), {count, waits, event});
}

void clEnqueueFillImage(cl_command_queue queue_handle, cl_mem handle, const void* color,
                        const size_t* origin, const size_t* region, cl_uint count,
                        const cl_event* waits, cl_event* event) {
    Ref<Queue> queue = find<Queue>(queue_handle);
    Ref<Memory> image = find_image_for(*queue, handle);
    require(color, "fill_color");
    auto [to, extent] = window(*image, origin, region);
    enqueue(*queue, CL_COMMAND_FILL_IMAGE,
            Fill{to, formats::encode_pixel(image->layout->format, color), extent},
            {count, waits, event});
}

void* clEnqueueMapImage(cl_command_queue queue_handle, cl_mem handle, cl_bool blocking,
                        cl_bitfield flags, const size_t* origin, const size_t* region,
                        size_t* row_pitch, size_t* slice_pitch, cl_uint count,
                        const cl_event* waits, cl_event* event) {
    Ref<Queue> queue = find<Queue>(queue_handle);
    Ref<Memory> image = find_image_for(*queue, handle);
    auto [place, extent] = window(*image, origin, region);
    bool is_layered = formats::is_layered(image->type);
    require(row_pitch, "image_row_pitch");
    if (is_layered) require(slice_pitch, "image_slice_pitch");
    *row_pitch = image->layout->row_pitch;
    if (slice_pitch) *slice_pitch = is_layered ? image->layout->slice_pitch : 0;
    Ref<Storage> part = image->storage->part(place.start, span_of(place, extent), image->flags);
    return map_part(*queue, CL_COMMAND_MAP_IMAGE, *image, {part, flags}, {count, waits, event},
                    blocking);
}

}  // namespace weftcl::api
