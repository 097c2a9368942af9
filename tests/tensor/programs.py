"""Seeded random NumPy programs of views, writes, masks, scalars and floats, as source text.

Each statement is tried on NumPy as it is written, so that the next one fits the shapes so far.
Every operation is exact and values stay small, so tensors must give the very same numbers.
"""

import random
import warnings

import numpy as np

INPUTS = {"a": "float64", "b": "float64", "c": "int64", "z": "complex128"}
_SHAPE = (4, 6)


def inputs(seed):
    whole = np.random.default_rng(seed).integers(-8, 9, (2, len(INPUTS), *_SHAPE))
    return [
        (real + 1j * imaginary if dtype == "complex128" else real).astype(dtype)
        for dtype, real, imaginary in zip(INPUTS.values(), *whole, strict=True)
    ]


def compiled(source, xp):
    names = {"xp": xp}
    exec(source, names)
    return names["program"]


def generate(seed, length=16, *, reads_values=True):
    """The source of `program(a, b, c, z, t)`, which returns all its variables."""
    writer = _Writer(seed, reads_values)
    while len(writer.lines) < length:
        writer.attempt(writer.statement())
    body = "".join(f"    {line}\n" for line in writer.lines)
    return f"def program(a, b, c, z, t):\n{body}    return [{', '.join(writer.names())}]\n"


class _Writer:
    def __init__(self, seed, reads_values):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.reads_values = reads_values
        self.inputs = dict(zip(INPUTS, inputs(5 * seed + 2), strict=True))
        self.lines, self.values = [], {}
        self.restart()

    def restart(self):
        self.scope = {"xp": np, "t": 2} | {name: each.copy() for name, each in self.inputs.items()}
        exec("\n".join(self.lines), self.scope)

    def names(self):
        return [name for name in self.scope if name not in ("xp", "t", "__builtins__")]

    def attempt(self, line):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error")
                exec(line, self.scope)
            self.lines.append(line)
        except (ValueError, TypeError, IndexError, AttributeError, SyntaxError, Warning):
            if ";" in line:  # A part of it may have run.
                self.restart()
        self.values.clear()

    def value(self, text):
        if text not in self.values:
            try:
                self.values[text] = eval(text, self.scope)
            except (ValueError, TypeError, IndexError, AttributeError):
                self.values[text] = np.zeros(())
        return self.values[text]

    def key(self, shape):
        def item(size):
            slices = [":", ":", "1:", ":-1", "::2", "::-1", "1:3", "None, :"]
            return self.pick([*slices, *map(str, range(-1, min(size, 2)))]) if size else ":"

        return ", ".join(map(item, shape[: self.random.randint(1, 3)])) or "..."

    def view(self, text=None):
        text = text or self.pick(self.names())
        shape = np.shape(self.value(text))
        if not shape:
            return text
        choices = ["{}", "{}", f"{{}}[{self.key(shape)}]", f"{{}}[{self.key(shape)}]", "{}.T"]
        if np.iscomplexobj(self.value(text)):
            choices += ["{}.real", "{}.imag"]
        return self.pick(choices).format(text)

    def real(self, text):
        return f"{text}.real" if np.iscomplexobj(self.value(text)) else text

    def like(self, text):
        """A view or a number that broadcasts to the shape of an expression."""
        shape = np.shape(self.value(text))
        for _ in range(4):
            other = self.view()
            own = np.shape(self.value(other))
            if own == shape[len(shape) - len(own) :]:
                return other
        return self.pick([f"xp.flip({text})" if shape else text, "2", "t", "(t - 1)"])

    def expression(self, depth):
        if depth == 0:
            return self.view()
        x = self.expression(depth - 1)
        ndim = np.ndim(self.value(x))
        axis, y = self.random.randrange(max(ndim, 1)), self.like(x)
        real = self.real(x)
        choices = [
            *(f"({x} + {y})", f"({x} - {y})", f"({x} * 0.5)", f"(-{x})", f"({x} * t)", x),
            f"xp.maximum({real}, {self.real(y)})",
            f"({real} > 0) * {y}".join("()"),
            self.view(f"({x} + 1)"),
            f"{x}.copy()",
        ]
        if ndim:
            choices += [
                f"xp.where({real} > 0, {x}, {y})",
                f"xp.roll({x}, {self.pick([1, -1, 3])}, {axis})",
                f"xp.concat([{x}, {x} + {y}], {axis})",
                f"xp.stack([{x} - {y}, {x}, -{x}], {axis})" if ndim < 3 else x,
                f"xp.sum({x}, {axis})",
                f"xp.max({real}, {axis}, keepdims=True)",
                f"xp.argmin({real})",
                f"xp.cumsum({x}, {axis})",
                f"({x} + {y}).reshape(-1)",
                f"({x} + 1).reshape(2, -1)",
                f"xp.pad({x}, 1, {self.pick(['constant', 'edge', 'reflect', 'wrap'])!r})",
                f"{x}[[0, -1, 0]].copy()",
            ]
        return self.pick(choices)

    def statement(self):
        name = f"v{self.random.randrange(5)}"
        if self.random.random() < 0.35:
            return f"{name} = {self.expression(self.random.randrange(1, 4))}"
        target = self.view()
        value, array = self.like(target), self.pick(self.names())
        value = self.pick([value, f"({value} * 2)", f"({value} - {self.like(target)} + {target})"])
        operator, mask = self.pick(["+=", "-="]), f"m = {self.real(array)} > 1"
        if not np.iscomplexobj(self.value(target)):
            value = self.real(value)
        choices = [
            f"{name} = {target}",
            f"{target} {operator} {value}" if target.endswith("]") else f"{array} {operator} 1",
            f"{array} {operator} {self.like(array)}",
        ]
        if np.ndim(self.value(target)):
            choices += [f"{target}[...] = {value}"] * 2 + [f"{target}[[0, -1]] = t"]
        if np.ndim(self.value(array)):
            masked = [
                f"{array}[m] = t",
                f"{array}[m] = {array}[m] * 2 - xp.flip({array})[m]",
                f"{array}[m] {operator} 3",
            ]
            if self.reads_values:
                masked += [
                    f"{name} = {array}[m] + 1",
                    f"s = {array}[m] * 2; {array}[m] = s; {name} = s; del s",
                ]
            choices += [f"{mask}; {self.pick(masked)}; del m"] * 2
        if self.reads_values:
            choices += [f"{array}.tolist()", f"{name} = xp.asarray({target}.tolist())"]
        return self.pick(choices)
