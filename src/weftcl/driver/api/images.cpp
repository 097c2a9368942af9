// Creating images, and queries about them.
#include "api/images.h"

#include "api/answer.h"
#include "api/buffers.h"
#include "core/formats.h"

namespace weftcl::api {
namespace {

constexpr cl_int BAD_DESCRIPTOR = CL_INVALID_IMAGE_DESCRIPTOR;

cl_image_format read_format(const cl_image_format* format, cl_uint image_type) {
    require(format, "image_format", CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    if (contains(formats::offered(image_type), *format)) return *format;
    std::string name = name_of(names::ChannelOrder, format->order) + " with " +
                       name_of(names::ChannelType, format->type);
    if (formats::is_valid(*format))
        fail(CL_IMAGE_FORMAT_NOT_SUPPORTED, "{} is not offered for this image", name);
    fail(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{} is not an image format", name);
}

/// Its pitches are not set yet.
ImageLayout read_sizes(cl_image_format format, const cl_image_desc& wanted) {
    auto most = formats::max_sizes(wanted.type);
    if (!most) fail(BAD_DESCRIPTOR, "image_type {} is not a kind of image", Hex{wanted.type});
    if (wanted.mip_levels || wanted.samples)
        fail(BAD_DESCRIPTOR, "num_mip_levels and num_samples must be 0");
    auto checked = [](const char* name, uint64_t size, uint64_t limit) -> uint64_t {
        if (limit && (size < 1 || size > limit))
            fail(size ? CL_INVALID_IMAGE_SIZE : BAD_DESCRIPTOR, "{} is {}, not from 1 to {}", name,
                 size, limit);
        return limit ? size : 1;
    };
    return {.format = format,
            .pixel_bytes = formats::pixel_bytes(format),
            .width = checked("image_width", wanted.width, (*most)[0]),
            .height = checked("image_height", wanted.height, (*most)[1]),
            .depth = checked("image_depth", wanted.depth, (*most)[2]),
            .array_size = checked("image_array_size", wanted.array_size, (*most)[3])};
}

/// A pitch of 0 leaves no gaps.
ImageLayout with_pitches(ImageLayout layout, uint64_t row_pitch, uint64_t slice_pitch) {
    uint64_t row_bytes = layout.width * layout.pixel_bytes;
    layout.row_pitch = row_pitch ? row_pitch : row_bytes;
    uint64_t slice_bytes = saturating_multiply(layout.row_pitch, layout.height);
    layout.slice_pitch = slice_pitch ? slice_pitch : slice_bytes;
    if (layout.row_pitch < row_bytes || layout.row_pitch % layout.pixel_bytes)
        fail(BAD_DESCRIPTOR, "row pitch {} is not whole pixels, {} or more", row_pitch,
             layout.width);
    if (slice_pitch && (slice_pitch < slice_bytes || slice_pitch % layout.row_pitch))
        fail(BAD_DESCRIPTOR, "slice pitch {} is not whole rows, {} or more", slice_pitch,
             layout.height);
    return layout;
}

/// The buffer whose bytes the image shows, or the 2D image that it shows in another order.
Ref<Memory> find_parent(const Context& context, const cl_image_desc& wanted,
                        const ImageLayout& layout) {
    if (!wanted.memory && wanted.type != CL_MEM_OBJECT_IMAGE1D_BUFFER) return nullptr;
    Ref<Memory> parent = try_find<Memory>(wanted.memory);
    if (!parent || parent->context != &context)
        fail(BAD_DESCRIPTOR, "mem_object is not a memory object of the context");
    if (wanted.type != CL_MEM_OBJECT_IMAGE1D_BUFFER && wanted.type != CL_MEM_OBJECT_IMAGE2D)
        fail(BAD_DESCRIPTOR, "a {} cannot have a mem_object", name_of(names::MemType, wanted.type));
    if (const auto& theirs = parent->layout) {
        if (parent->type != CL_MEM_OBJECT_IMAGE2D || wanted.type != CL_MEM_OBJECT_IMAGE2D ||
            theirs->format.type != layout.format.type || theirs->width != layout.width ||
            theirs->extent() != layout.extent())
            fail(BAD_DESCRIPTOR, "mem_object differs in more than the order of its channels");
    } else if (layout.bytes() > parent->storage->size) {
        fail(CL_INVALID_IMAGE_SIZE, "the image has {} bytes, and its buffer {}", layout.bytes(),
             parent->storage->size);
    }
    return parent;
}

/// `image` comes with the program's flags and pitches.
void give_storage(const Context& context, MemoryDescription& image, void* pointer) {
    ImageLayout given = *image.layout;
    if (const Ref<Memory>& parent = image.parent) {
        image.flags = inherit_flags(image.flags, *parent);
        if (parent->layout) image.layout = with_pitches(given, parent->layout->row_pitch, 0);
        image.storage = parent->storage->part(0, image.layout->bytes(), image.flags);
        image.host_address = parent->host_address;
    } else if (image.flags & CL_MEM_USE_HOST_PTR) {
        image.storage = Storage::borrow(pointer, given.bytes(), image.flags);
        image.host_address = image.storage->address;
    } else {
        const ImageLayout& tight = image.layout.emplace(with_pitches(given, 0, 0));
        image.storage =
            Storage::allocate(tight.bytes(), image.flags ? image.flags : CL_MEM_READ_WRITE);
        if (pointer)
            context.copy_now({{image.storage, 0, tight.row_pitch, tight.slice_pitch},
                              Place::at(pointer, given.row_pitch, given.slice_pitch),
                              tight.extent()});
    }
    if (!image.flags) image.flags = CL_MEM_READ_WRITE;
}

cl_mem create_image(const Ref<Context>& context, cl_mem_flags flags, const cl_image_format* format,
                    const cl_image_desc& wanted, void* pointer, Properties properties = {}) {
    context->require_images();
    check_memory_flags(flags);
    ImageLayout layout = read_sizes(read_format(format, wanted.type), wanted);
    check_host_pointer(flags, pointer);
    // Programs leave a slice pitch in the descriptor of a 2D image, and other platforms ignore it.
    uint64_t slice_pitch = formats::is_layered(wanted.type) ? wanted.slice_pitch : 0;
    if ((wanted.row_pitch || slice_pitch) && !pointer && !wanted.memory)
        fail(BAD_DESCRIPTOR, "pitches are given, but host_ptr is NULL");
    layout = with_pitches(layout, wanted.row_pitch, slice_pitch);
    if (layout.bytes() > context->max_allocation_bytes)
        fail(CL_INVALID_IMAGE_SIZE, "the image has {} bytes, more than {}", layout.bytes(),
             context->max_allocation_bytes);
    MemoryDescription image{.flags = flags,
                            .parent = find_parent(*context, wanted, layout),
                            .type = wanted.type,
                            .layout = layout,
                            .properties = std::move(properties)};
    give_storage(*context, image, pointer);
    return hand_out(create<Memory>(context, std::move(image)));
}

cl_mem create_as_in_1_0(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                        const cl_image_desc& wanted, void* pointer) {
    try {
        return create_image(find<Context>(context), flags, format, wanted, pointer);
    } catch (Error& error) {
        if (error.status == BAD_DESCRIPTOR) error.status = CL_INVALID_IMAGE_SIZE;
        throw;
    }
}

Answer image_info(const Memory& image, cl_uint name) {
    const ImageLayout& layout = *image.layout;
    auto size = [most = *formats::max_sizes(image.type)](size_t dimension, uint64_t value) {
        return as_word(most[dimension] ? value : 0);
    };
    switch (name) {
        case CL_IMAGE_FORMAT: return as_word(std::bit_cast<uint64_t>(layout.format));
        case CL_IMAGE_ELEMENT_SIZE: return as_word(layout.pixel_bytes);
        case CL_IMAGE_ROW_PITCH: return as_word(layout.row_pitch);
        case CL_IMAGE_SLICE_PITCH:
            return as_word(formats::is_layered(image.type) ? layout.slice_pitch : 0);
        case CL_IMAGE_WIDTH: return size(0, layout.width);
        case CL_IMAGE_HEIGHT: return size(1, layout.height);
        case CL_IMAGE_DEPTH: return size(2, layout.depth);
        case CL_IMAGE_ARRAY_SIZE: return size(3, layout.array_size);
        case CL_IMAGE_BUFFER: return as_handle(image.parent);
        case CL_IMAGE_NUM_MIP_LEVELS:
        case CL_IMAGE_NUM_SAMPLES: return as_uint(0);
        default: refuse_query(names::ImageInfo, name);
    }
}

}  // namespace

Ref<Memory> find_image(cl_mem handle) {
    Ref<Memory> image = find<Memory>(handle);
    if (!image->layout) fail(CL_INVALID_MEM_OBJECT, "the memory object is a buffer, not an image");
    return image;
}

cl_mem clCreateImage(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                     const cl_image_desc* descriptor, void* pointer) {
    return clCreateImageWithProperties(context, nullptr, flags, format, descriptor, pointer);
}

cl_mem clCreateImageWithProperties(cl_context handle, const cl_properties* list, cl_mem_flags flags,
                                   const cl_image_format* format, const cl_image_desc* descriptor,
                                   void* pointer) {
    Ref<Context> context = find<Context>(handle);
    Properties properties = read_properties(list, {}, CL_INVALID_PROPERTY);
    require(descriptor, "image_desc", BAD_DESCRIPTOR);
    return create_image(context, flags, format, *descriptor, pointer, properties);
}

cl_mem clCreateImage2D(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t row_pitch, void* pointer) {
    return create_as_in_1_0(context, flags, format,
                            {CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch}, pointer);
}

cl_mem clCreateImage3D(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t depth, size_t row_pitch,
                       size_t slice_pitch, void* pointer) {
    return create_as_in_1_0(
        context, flags, format,
        {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch}, pointer);
}

void clGetSupportedImageFormats(cl_context handle, cl_mem_flags flags, cl_uint type, cl_uint room,
                                cl_image_format* out, cl_uint* count) {
    Ref<Context> context = find<Context>(handle);
    check_memory_flags(flags, CL_MEM_KERNEL_READ_AND_WRITE);
    if (!formats::max_sizes(type))
        fail(CL_INVALID_VALUE, "image_type {} is not a kind of image", Hex{type});
    if (out && !room) fail(CL_INVALID_VALUE, "image_formats is given, but num_entries is 0");
    std::vector<cl_image_format> offered;
    if (context->has_images()) offered = formats::offered(type);
    if (out) std::copy_n(offered.begin(), std::min<size_t>(room, offered.size()), out);
    if (count) *count = offered.size();
}

void clGetImageInfo(cl_mem handle, cl_uint name, size_t room, void* value, size_t* size) {
    image_info(*find_image(handle), name).deliver(room, value, size);
}

}  // namespace weftcl::api
