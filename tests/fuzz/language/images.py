"""Images of two dimensions. A pixel has the type of an array's element, and is not normalized."""

from dataclasses import dataclass

from tests.fuzz.language.datatypes import UINT, vector, with_element
from tests.fuzz.language.expressions import Expression, node
from tests.fuzz.language.machine import Array
from tests.fuzz.language.statements import Statement


@dataclass(frozen=True, eq=False)
class Image(Array):
    width: int = 1
    height: int = 1

    def parameter(self):
        return f"{'read' if self.read_only else 'write'}_only image2d_t {self.name}"

    @property
    def channel(self):
        """The type that the built-in functions give each channel, and their suffix for it."""
        return (self.type.element, "f") if self.type.is_float else (UINT, "ui")

    def index(self, x, y):
        return y * self.width + x if 0 <= x < self.width and 0 <= y < self.height else None


@node
class Pixel(Expression):
    """Without `clamps`, all that lies outside the image is 0."""

    image: Image
    x: Expression
    y: Expression
    clamps: bool

    @property
    def type(self):
        return self.image.type

    def __str__(self):
        mode = "CLK_ADDRESS_CLAMP_TO_EDGE" if self.clamps else "CLK_ADDRESS_CLAMP"
        arguments = f"{self.image.name}, {mode} | CLK_FILTER_NEAREST, (int2)({self.x}, {self.y})"
        channels = "xyzw"[: len(self.type.members) or 1]
        return f"convert_{self.type}(read_image{self.image.channel[1]}({arguments}).{channels})"

    def evaluate(self, item):
        image, x, y = self.image, self.x.evaluate(item), self.y.evaluate(item)
        if self.clamps:
            x, y = max(0, min(x, image.width - 1)), max(0, min(y, image.height - 1))
        index = image.index(x, y)
        return self.type.zero if index is None else item.memory[image].read(item, self.type, index)


@node
class WritePixel(Statement):
    """WeftCL drops a write outside the image."""

    image: Image
    x: Expression
    y: Expression
    value: Expression

    def lines(self):
        type_, (channel, suffix) = self.value.type, self.image.channel
        parts = [f"convert_{with_element(type_, channel)}({self.value})"]
        parts += ["0"] * (4 - (len(type_.members) or 1))
        color = f"({vector(channel, 4)})({', '.join(parts)})"
        return [f"write_image{suffix}({self.image.name}, (int2)({self.x}, {self.y}), {color});"]

    def execute(self, item):
        index = self.image.index(self.x.evaluate(item), self.y.evaluate(item))
        if index is not None:
            item.memory[self.image].write(item, self.image.type, index, self.value.evaluate(item))
