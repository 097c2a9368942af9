"""Images and samplers."""

from weftcl.compiler.frontend.spirv import spelling
from weftcl.compiler.frontend.spirv.binary import Malformed
from weftcl.compiler.frontend.spirv.body import Body, Handler, Operation
from weftcl.compiler.frontend.spirv.types import I32, I64, VOID, Type, Value, vector

_COORDINATES = {"1d": 1, "1d_buffer": 1, "1d_array": 2, "2d": 2, "2d_array": 4, "3d": 4}
_EXTENSIONS = {0x1000: "i", 0x2000: "ui"}
"""The function that each of the image operands SignExtend and ZeroExtend asks for."""
_FIRST_ORDER, _FIRST_TYPE = 0x10B0, 0x10D0
"""CLK_R and CLK_SNORM_INT8, which are both 0 in SPIR-V."""
_FIRST_UNSIGNED_TYPE = 0x10DA


def _shape(image: Value) -> str:
    if image.type.image is None:
        raise Malformed(f"an image is needed in place of {image.type}")
    return image.type.image.shape


def _coordinates(body: Body, image: Value, given: Value) -> Value:
    """OpenCL C has four where SPIR-V may have three."""
    count = _COORDINATES[_shape(image).removesuffix("_depth")]
    if given.type.count == count:
        return given
    zeros = [Value(given.type.scalar, "zeroinitializer")] * count
    type = vector(given.type.scalar, count) if count > 1 else given.type.scalar
    return body.compose(type, [*body.elements(given), *zeros][:count])


def _read(body: Body, operation: Operation) -> Value:
    image, position = body.values(operation.operands[:2])
    samplers = [image.sampler] if image.sampler else []
    if operation.name == "ImageSampleExplicitLod" and not samplers:
        raise Malformed("its image does not come from an OpSampledImage")
    arguments = [image, *samplers, _coordinates(body, image, position)]
    scalar = operation.type.scalar
    type = scalar if _shape(image).endswith("depth") else vector(scalar, 4)
    texel = _access(body, "read_image", type, scalar, arguments, operation.operands[2:])
    if texel.type.text == operation.type.text:
        return texel
    return body.compose(operation.type, (body.elements(texel) * 4)[: operation.type.count])


def _write(body: Body, operation: Operation) -> None:
    image, position, texel = body.values(operation.operands[:3])
    arguments = [image, _coordinates(body, image, position), texel]
    _access(body, "write_image", VOID, texel.type.scalar, arguments, operation.operands[3:])


def _access(
    body: Body, name: str, result: Type, channel: Type, arguments: list[Value], options: list[int]
) -> Value:
    def call(suffix: str, writer: Body = body, values: list[Value] = arguments) -> Value:
        signs = "ssu" if suffix == "ui" and result is VOID else "s"
        return writer.builtin(name + suffix, result, *values, signs=signs)

    if channel.kind == "float":
        return call("h" if channel.bits == 16 else "f")
    for bit, suffix in _EXTENSIONS.items():
        if options and options[0] & bit:
            return call(suffix)
    # Nothing tells the sign but the image's format, which is a constant in each variant.
    symbol = "@" + spelling.mangled(f"spirv.{name}", [spelling.layers(a.type) for a in arguments])
    if symbol not in body.output.outside:
        helper = Body(body.output)
        parameters = [helper.fresh(argument.type) for argument in arguments]
        data_type = helper.builtin("get_image_channel_data_type", I32, parameters[0])
        is_unsigned = helper.binary("icmp uge", data_type, _FIRST_UNSIGNED_TYPE)
        helper.do(f"br {is_unsigned}, label %ui, label %i")
        for suffix in _EXTENSIONS.values():
            helper.lines.append(f"{suffix}:")
            texel = call(suffix, helper, parameters)
            helper.do("ret void" if result is VOID else f"ret {texel}")
        header = f"define internal spir_func {result} {symbol}({', '.join(map(str, parameters))})"
        body.output.outside[symbol] = "\n".join([header + " alwaysinline {", *helper.lines, "}"])
    return body.emit(result, f"call spir_func {result} {symbol}({', '.join(map(str, arguments))})")


def _size(body: Body, operation: Operation) -> Value:
    image = body.value(operation.operands[0])
    shape = _shape(image)
    queries = [(name, I32) for name in ("width", "height", "depth")[: int(shape[0])]]
    queries += [("array_size", I64)] if "array" in shape else []
    sizes = [body.builtin(f"get_image_{name}", type, image) for name, type in queries]
    type = operation.type
    return body.compose(type, [body.resize(size, type.scalar) for size in sizes[: type.count]])


def _format(body: Body, operation: Operation) -> Value:
    is_order = operation.name == "ImageQueryOrder"
    name, first = ("order", _FIRST_ORDER) if is_order else ("data_type", _FIRST_TYPE)
    number = body.builtin(f"get_image_channel_{name}", I32, body.value(operation.operands[0]))
    return body.resize(body.binary("sub", number, first), operation.type)


def _with_sampler(body: Body, operation: Operation) -> Value:
    image, sampler = body.values(operation.operands)
    return image._replace(sampler=sampler)


HANDLERS: dict[str, Handler] = {
    "SampledImage": _with_sampler,
    "Image": lambda body, operation: body.value(operation.operands[0])._replace(sampler=None),
    "ImageRead": _read,
    "ImageSampleExplicitLod": _read,
    "ImageWrite": _write,
    "ImageQuerySize": _size,
    "ImageQuerySizeLod": _size,
    "ImageQueryOrder": _format,
    "ImageQueryFormat": _format,
}
