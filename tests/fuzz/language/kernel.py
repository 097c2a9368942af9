"""A whole kernel with its launch: the source, and what the reference says it computes."""

import itertools
from dataclasses import dataclass

from tests.fuzz.language.calls import REPEAT, Call, array_declaration, arrays_in, nodes_in
from tests.fuzz.language.datatypes import RECORD, RECORD_DEFINITION, Undefined
from tests.fuzz.language.expressions import (
    Argument,
    Binary,
    Element,
    Node,
    Variable,
    constant,
    node,
)
from tests.fuzz.language.images import Image, WritePixel
from tests.fuzz.language.machine import Geometry, Memory, WorkItem
from tests.fuzz.language.meetings import Broadcast, run_group
from tests.fuzz.language.statements import Statement, block_escapes, indented


@dataclass(frozen=True)
class Buffer:
    name: str
    element_codes: str
    initial: bytes
    expected: bytes
    is_unspecified: bool = False
    """Then `expected` tells only which elements change."""
    image_size: tuple[int, int] | None = None
    """Set if the kernel gets these bytes as an image."""


@dataclass(frozen=True)
class Job:
    """All that a device needs. An argument is a Buffer, a value's bytes or a local size.

    Buffers with one name are one buffer.
    """

    source: str
    geometry: Geometry
    arguments: tuple[Buffer | bytes | int, ...]
    options: str = "-w"
    is_portable: bool = True
    """Otherwise the result rests on promises or features that other platforms may lack."""


@node
class Kernel(Node):
    geometry: Geometry
    body: tuple[Statement, ...]
    fixed_group_size: bool = False
    version: str = "1.2"

    def job(self):
        """Evaluate the kernel. Raises Undefined if it is not a valid test."""
        if block_escapes(self.body) - {"return"}:
            raise Undefined("a jump has no target")
        memory = self._evaluate()
        arguments = [
            array.length * array.type.size if array.space == "local" else _buffer(memory[array])
            for array in self._array_arguments()
        ]
        arguments += [value.type.pack(value.value) for value in nodes_in(Argument, self)]
        is_portable = self.geometry.has_uniform_groups and not any(map(_needs_promise, self.nodes))
        return Job(self.source(), self.geometry, tuple(arguments), self._options(), is_portable)

    def _options(self):
        return f"-w -cl-std=CL{self.version}"

    def _evaluate(self):
        arrays, geometry = arrays_in(self), self.geometry
        arrays += [array.same_as for array in arrays if array.same_as]

        def allocate(*spaces):
            return {array: Memory(array) for array in arrays if array.space in spaces}

        shared = allocate("global", "constant")
        shared |= {array: shared[array.same_as] for array in arrays if array.same_as}
        for group in itertools.product(*map(range, geometry.groups)):
            memory = shared | allocate("local")
            items = [
                WorkItem(geometry, group, backwards[::-1], memory | allocate("private"))
                for backwards in itertools.product(*map(range, geometry.size_of(group)[::-1]))
            ]
            run_group(self.body, items, geometry.sub_group_size)
        return shared

    def _array_arguments(self):
        return [array for array in arrays_in(self) if array.is_argument]

    def source(self):
        parameters = [array.parameter() for array in self._array_arguments()]
        parameters += [f"{value.type} {value}" for value in nodes_in(Argument, self)]
        own = [array for array in arrays_in(self) if not array.is_argument]
        declarations = [array_declaration(array) for array in own if array.space != "constant"]
        declarations += map(_variable_declaration, nodes_in(Variable, self))
        # Reversed, so that each helper stands before its callers.
        calls = [child for child in self.nodes if isinstance(child, Call)][::-1]
        size = ", ".join(map(str, (*self.geometry.group_size, 1, 1)[:3]))
        helpers = [
            *(array_declaration(array) for array in own if array.space == "constant"),
            *dict.fromkeys(call.definition() for call in calls),
        ]
        kernel = [
            *[f"__attribute__((reqd_work_group_size({size})))"] * self.fixed_group_size,
            f"kernel void fuzz({', '.join(parameters)})",
            "{",
            *(f"    {declaration}" for declaration in declarations),
            *indented(self.body),
            "}",
        ]
        code = "\n".join(helpers + kernel)
        if "sub_group" in code:
            kernel[:0] = [
                "#ifdef cl_intel_required_subgroup_size",
                f"__attribute__((intel_reqd_sub_group_size({self.geometry.sub_group_size})))",
                "#endif",
            ]
        return "\n".join([*self._preamble(code), *helpers, *kernel, ""])

    def _preamble(self, code):
        geometry = self.geometry
        yield (
            f"// global size {geometry.global_size}, local size {geometry.local_size},"
            f" offset {geometry.offset}, options {self._options()}"
        )
        yield from (f"// {value} = {value.value}" for value in nodes_in(Argument, self))
        yield from (f"// {a.name} = {a.same_as.name}" for a in arrays_in(self) if a.same_as)
        if "float" in code or "double" in code:
            yield "#pragma OPENCL FP_CONTRACT OFF"
        if "EIGHT" in code:
            yield REPEAT
        if "atom_" in code:
            yield "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable"
        if RECORD.name in code:
            yield RECORD_DEFINITION
        views = (e for e in nodes_in(Element, self) if e.type is not e.array.type)
        for type_ in dict.fromkeys(view.type for view in views if not view.needs_vload):
            yield f"typedef {type_} __attribute__((may_alias)) any_{type_};"


def _needs_promise(child):
    """Signed overflow, a write that may miss its image, or a broadcast of a variable never set."""
    if isinstance(child, Broadcast):
        return not child.source.starts_as_zero
    return isinstance(child, WritePixel) or (isinstance(child, Binary) and child.wraps)


def _buffer(memory):
    array, size = memory.array, memory.used
    contents = memory.initial(size), bytes(memory.data[:size])
    extent = (array.width, array.height) if isinstance(array, Image) else None
    return Buffer(array.name, array.type.codes, *contents, array.is_unspecified, extent)


def _variable_declaration(variable):
    value = f" = {constant(variable.type, 0)}" if variable.starts_as_zero else ""
    return f"{variable.type} {variable}{value};"
