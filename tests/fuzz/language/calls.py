"""Helper functions."""

import functools
import re
import zlib

from tests.fuzz.language.datatypes import Undefined
from tests.fuzz.language.expressions import Argument, Expression, Variable, constant, node
from tests.fuzz.language.machine import Array, Memory
from tests.fuzz.language.statements import Result, Statement, block_escapes, indented, run_block

REPEAT = "#define EIGHT(x) x x x x x x x x"
_BALLAST = "    uint b = 0; EIGHT(EIGHT(b = ((b * 3 + 1) ^ 5) * 7 - 2 | 8;))"


def arrays_in(*trees):
    """Each array that the trees name, in order of appearance."""
    values = (value for tree in trees for child in tree.nodes for value in vars(child).values())
    return list(dict.fromkeys(value for value in values if isinstance(value, Array)))


def nodes_in(kind, *trees):
    children = (child for tree in trees for child in tree.nodes)
    return list(dict.fromkeys(child for child in children if isinstance(child, kind)))


def array_declaration(array):
    values = ", ".join(str(constant(array.type, value)) for value in array.contents)
    initializer = f" = {{{values}}}" if values else ""
    return f"{array.space} {array.type} {array.name}[{array.length}]{initializer};"


@node
class Call(Statement):
    """`target = helper(...)`. All that the helper's body names becomes its parameters."""

    target: Variable
    body: tuple[Statement, ...]
    result: Expression
    by_pointer: tuple[str, ...] = ()
    """Names of the variables that the helper can change. The others are passed by value."""
    attribute: str = ""
    parameters: tuple[Variable, ...] = ()
    arguments: tuple[Expression, ...] = ()
    """One for each of `parameters`. Any other parameter gets the caller's thing of its name."""
    own_arrays: tuple[Array, ...] = ()
    seems_large: bool = False
    """Dead code and dead calls put it past any budget for inlining, and LLVM soon drops them."""

    @functools.cached_property
    def _statements(self):
        return (*self.body, Result(self.result))

    @functools.cached_property
    def _shared_names(self):
        """A variable that may have no value cannot be passed by value."""
        variables = nodes_in(Variable, *self._statements)
        return {*self.by_pointer, *(v.name for v in variables if not v.starts_as_zero)}

    @functools.cached_property
    def _interface(self):
        """(parameter, argument) pairs."""
        given = zip(self.parameters, self.arguments, strict=True)
        pairs = [(f"{parameter.type} {parameter}", str(value)) for parameter, value in given]
        for array in arrays_in(*self._statements):
            if array.space != "constant" and array not in self.own_arrays:
                pairs.append((array.pointer(), array.name))
        for value in nodes_in(Variable | Argument, *self._statements):
            if value not in self.parameters:
                star, address = ("*", "&") if value.name in self._shared_names else ("", "")
                pairs.append((f"{value.type} {star}{value}", f"{address}{value}"))
        return pairs

    @functools.cached_property
    def _code(self):
        """The name comes from the text, so that equal calls share a helper."""
        declarations = [f"    {array_declaration(array)}" for array in self.own_arrays]
        body = "\n".join([_BALLAST] * self.seems_large + declarations + indented(self._statements))
        for name in self._shared_names:
            body = re.sub(rf"\b{name}\b", f"(*{name})", body)
        parameters = ", ".join(parameter for parameter, _ in self._interface) or "void"
        code = f"({parameters})\n{{\n{body}\n}}\n"
        return f"helper_{zlib.crc32(f'{self.attribute}{code}'.encode()):08x}", code

    def definition(self):
        name, code = self._code
        return f"{self.attribute}{self.target.type} {name}{code}"

    def lines(self):
        arguments = ", ".join(argument for _, argument in self._interface)
        call = f"{self.target} = {self._code[0]}({arguments});"
        dead_calls = f"{{ int never = 0; if (never) {{ EIGHT(EIGHT({call})) }} }}"
        return [call, *[dead_calls] * self.seems_large]

    def run(self, item):
        callers = dict(item.variables)
        values = [argument.evaluate(item) for argument in self.arguments]
        for parameter, value in zip(self.parameters, values, strict=True):
            parameter.store(item, value)
        item.memory.update({array: Memory(array) for array in self.own_arrays})
        if (yield from run_block(self._statements, item)) != "result":
            raise Undefined("a jump out of a function")
        shared = self._shared_names
        item.variables = callers | {k: value for k, value in item.variables.items() if k in shared}
        self.target.store(item, item.result)

    def escapes(self):
        return block_escapes(self.body) - {"result"}
