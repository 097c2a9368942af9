"""A shape whose memory is images, beside buffers."""

from tests.fuzz.generator.frame import Frame
from tests.fuzz.generator.geometry import image_geometry, random_geometry
from tests.fuzz.language.datatypes import FLOAT, INT, UCHAR, UINT, USHORT, vector
from tests.fuzz.language.expressions import at, cast
from tests.fuzz.language.images import Image, Pixel, WritePixel
from tests.fuzz.language.statements import Assign


def filters(rng):
    """A stencil, a resize, a flip or a warp, whose images need not have the range's size."""
    geometry = image_geometry(rng) if rng.random() < 0.7 else random_geometry(rng, False, 2)
    frame = Frame(rng, geometry)
    frame.type = vector(
        frame.pick(FLOAT, FLOAT, UCHAR, UCHAR, USHORT, UINT), frame.pick(1, 1, 2, 4)
    )
    x, y = (cast(INT, each.expression) for each in frame.ids.coordinates)
    sources = [_image(frame, read_only=True) for _ in range(frame.pick(1, 1, 2))]
    total, last = frame.variable("total"), frame.choose.number(INT, geometry.global_size[0] - 1)
    warp = cast(INT, at(frame.input(UINT), frame.me) & 15)
    places = (*[(x, y)] * 5, (x * 2, y * 2), (x // 2, y // 2), (last - x, y), (y, x), (x + warp, y))
    u, v = rng.choice(places)

    def read(across, down):
        pixel = Pixel(rng.choice(sources), u + across, v + down, clamps=frame.chance(0.7))
        return frame.sometimes([frame.accumulate(total, pixel)], 0.1)

    if frame.chance(0.4):
        across, down = frame.pick((1, 0), (0, 1), (1, 1))
        body = frame.count(
            frame.pick(3, 5), lambda k: read((cast(INT, k) - 1) * across, (cast(INT, k) - 2) * down)
        )
    else:
        taps = [rng.choices((-2, -1, 0, 0, 0, 1, 3), k=2) for _ in range(frame.pick(1, 2, 5))]
        body = [statement for steps in taps for statement in read(*steps)]
    if frame.chance(0.4):
        body.append(frame.accumulate(at(frame.buffer("out"), frame.me), total))
    u, v = frame.pick(*[(x, y)] * 4, (x - 1, y), (last - x, y), (y, x), (x * 2, y))
    body += frame.sometimes([WritePixel(_image(frame, read_only=False), u, v, total)], 0.15)
    if frame.chance(0.3):
        body.append(Assign(at(frame.buffer("out"), frame.me), total))
    return frame.kernel(frame.within_bounds(body) if frame.chance(0.4) else body)


def _image(frame, read_only):
    width, height = (max(1, n + frame.pick(0, 0, 0, -3, 2, n)) for n in frame.geometry.global_size)
    model, extent = frame.buffer("image"), {"width": width, "height": height}
    return Image(
        model.name, "global", model.type, width * height, model.contents, read_only, True, **extent
    )
