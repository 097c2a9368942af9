#include "core/formats.h"

#include "core/limits.h"

namespace weftcl::formats {
namespace {

struct Order {
    cl_uint order;
    /// Which of red, green, blue and alpha each channel holds, in the order of memory.
    std::string_view channels;
};

constexpr Order ORDERS[] = {
    {CL_R, "r"},       {CL_A, "a"},       {CL_INTENSITY, "r"}, {CL_LUMINANCE, "r"},
    {CL_DEPTH, "r"},   {CL_RG, "rg"},     {CL_RA, "ra"},       {CL_RGBA, "rgba"},
    {CL_BGRA, "bgra"}, {CL_ARGB, "argb"}, {CL_ABGR, "abgr"},
};

enum Meaning { NORMALIZED, FLOATING, INTEGER };

struct Type {
    cl_uint type;
    Meaning meaning;
    int bytes;
    bool is_signed;
};

constexpr Type TYPES[] = {
    {CL_UNORM_INT8, NORMALIZED, 1, false},  {CL_UNORM_INT16, NORMALIZED, 2, false},
    {CL_SNORM_INT8, NORMALIZED, 1, true},   {CL_SNORM_INT16, NORMALIZED, 2, true},
    {CL_HALF_FLOAT, FLOATING, 2, true},     {CL_FLOAT, FLOATING, 4, true},
    {CL_SIGNED_INT8, INTEGER, 1, true},     {CL_SIGNED_INT16, INTEGER, 2, true},
    {CL_SIGNED_INT32, INTEGER, 4, true},    {CL_UNSIGNED_INT8, INTEGER, 1, false},
    {CL_UNSIGNED_INT16, INTEGER, 2, false}, {CL_UNSIGNED_INT32, INTEGER, 4, false},
};

const Order& order_of(cl_image_format format) {
    return *std::ranges::find(ORDERS, format.order, &Order::order);
}

const Type* type_of(cl_image_format format) {
    const Type* found = std::ranges::find(TYPES, format.type, &Type::type);
    return found == std::end(TYPES) ? nullptr : found;
}

bool is_named(std::span<const Named> group, cl_uint value) {
    return std::ranges::find(group, int64_t(value), &Named::value) != group.end();
}

/// To the nearest integer, and ties to even, whatever rounding mode the program has set.
int64_t round_to_even(double value) {
    auto whole = int64_t(value);
    double rest = value < 0 ? double(whole) - value : value - double(whole);
    bool goes_away = rest > 0.5 || (rest == 0.5 && whole % 2);
    return whole + (goes_away ? value < 0 ? -1 : 1 : 0);
}

uint32_t to_half(uint32_t bits) {
    uint32_t sign = bits >> 16 & 0x8000, magnitude = bits & 0x7FFF'FFFF;
    if (magnitude > 0x7F80'0000) return sign | 0x7E00;
    if (magnitude >= 0x4780'0000) return sign | 0x7C00;
    int exponent = std::max(int(magnitude >> 23) - 127, -14);
    double steps_in_one = std::bit_cast<float>(uint32_t(127 + 10 - exponent) << 23);
    int64_t steps = round_to_even(std::bit_cast<float>(magnitude) * steps_in_one);
    return sign | (((exponent + 14) << 10) + steps);  // The leading bit completes the exponent.
}

uint32_t encode_channel(const Type& type, uint32_t bits) {
    if (type.meaning == FLOATING) return type.bytes == 4 ? bits : to_half(bits);
    int64_t top = (int64_t(1) << (8 * type.bytes - type.is_signed)) - 1;
    int64_t bottom = type.is_signed ? -top - 1 : 0;
    if (type.meaning == INTEGER)
        return std::clamp(type.is_signed ? int64_t(int32_t(bits)) : int64_t(bits), bottom, top);
    float scaled = std::bit_cast<float>(bits) * float(top);
    return __builtin_isnan(scaled) ? 0
                                   : round_to_even(std::clamp(scaled, float(bottom), float(top)));
}

}  // namespace

std::optional<MaxSizes> max_sizes(cl_uint image_type) {
    using namespace limits;
    switch (image_type) {
        case CL_MEM_OBJECT_IMAGE1D: return MaxSizes{MAX_2D_SIZE, 0, 0, 0};
        case CL_MEM_OBJECT_IMAGE1D_BUFFER: return MaxSizes{MAX_BUFFER_PIXELS, 0, 0, 0};
        case CL_MEM_OBJECT_IMAGE1D_ARRAY: return MaxSizes{MAX_2D_SIZE, 0, 0, MAX_ARRAY_SIZE};
        case CL_MEM_OBJECT_IMAGE2D: return MaxSizes{MAX_2D_SIZE, MAX_2D_SIZE, 0, 0};
        case CL_MEM_OBJECT_IMAGE2D_ARRAY:
            return MaxSizes{MAX_2D_SIZE, MAX_2D_SIZE, 0, MAX_ARRAY_SIZE};
        case CL_MEM_OBJECT_IMAGE3D: return MaxSizes{MAX_3D_SIZE, MAX_3D_SIZE, MAX_3D_SIZE, 0};
        default: return std::nullopt;
    }
}

bool is_layered(cl_uint image_type) {
    return image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY || image_type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
           image_type == CL_MEM_OBJECT_IMAGE3D;
}

bool is_valid(cl_image_format format) {
    if (!is_named(names::ChannelOrder, format.order) || !is_named(names::ChannelType, format.type))
        return false;
    bool is_packed = format.type == CL_UNORM_SHORT_565 || format.type == CL_UNORM_SHORT_555 ||
                     format.type == CL_UNORM_INT_101010;
    const Type* type = type_of(format);
    switch (format.order) {
        case CL_RGB:
        case CL_RGBx: return is_packed;
        case CL_DEPTH: return format.type == CL_UNORM_INT16 || format.type == CL_FLOAT;
        case CL_INTENSITY:
        case CL_LUMINANCE: return type && type->meaning != INTEGER;
        case CL_BGRA:
        case CL_ARGB:
        case CL_ABGR: return type && type->bytes == 1;
        default: return !is_packed;
    }
}

std::vector<cl_image_format> offered(cl_uint image_type) {
    bool has_depth =
        image_type == CL_MEM_OBJECT_IMAGE2D || image_type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    std::vector<cl_image_format> formats;
    for (const Order& order : ORDERS)
        for (const Type& type : TYPES)
            if (is_valid({order.order, type.type}) && (has_depth || order.order != CL_DEPTH))
                formats.push_back({order.order, type.type});
    return formats;
}

uint64_t pixel_bytes(cl_image_format format) {
    return order_of(format).channels.size() * type_of(format)->bytes;
}

SmallVector<std::byte, ALIGNMENT> encode_pixel(cl_image_format format, const void* color) {
    const Type& type = *type_of(format);
    SmallVector<std::byte, ALIGNMENT> pixel;
    for (char channel : order_of(format).channels) {
        size_t index = std::string_view("rgba").find(channel);
        uint32_t bits =
            encode_channel(type, load<uint32_t>(static_cast<const uint32_t*>(color) + index));
        pixel.append(std::as_bytes(std::span(&bits, 1)).first(type.bytes));
    }
    return pixel;
}

}  // namespace weftcl::formats
