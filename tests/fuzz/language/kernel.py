"""A whole kernel with its launch: the source, and what the reference says it computes."""

import itertools
from dataclasses import dataclass

from tests.fuzz.language.datatypes import RECORD, RECORD_DEFINITION, Undefined
from tests.fuzz.language.expressions import Argument, Element, Node, Variable, constant, node
from tests.fuzz.language.machine import Geometry, Memory, WorkItem
from tests.fuzz.language.statements import (
    Call,
    Statement,
    arrays_in,
    block_escapes,
    indented,
    nodes_in,
    run_block,
)


@dataclass(frozen=True)
class Buffer:
    name: str
    element_codes: str
    initial: bytes
    expected: bytes


@dataclass(frozen=True)
class Job:
    """All that a device needs. An argument is a Buffer, a value's bytes or a local size."""

    source: str
    geometry: Geometry
    arguments: tuple[Buffer | bytes | int, ...]


@node
class Kernel(Node):
    geometry: Geometry
    body: tuple[Statement, ...]
    fixed_group_size: bool = False

    def job(self):
        """Evaluate the kernel. Raises Undefined if it is not a valid test."""
        if block_escapes(self.body) - {"return"}:
            raise Undefined("a jump has no target")
        memory = self._evaluate()
        arguments = []
        for array in self._array_arguments():
            if array.space == "local":
                arguments.append(array.length * array.type.size)
            else:
                used, codes = memory[array].used, array.type.codes
                contents = memory[array].initial[:used], bytes(memory[array].data[:used])
                arguments.append(Buffer(array.name, codes, *contents))
        arguments += [value.type.pack(value.value) for value in nodes_in(self, Argument)]
        return Job(self.source(), self.geometry, tuple(arguments))

    def _evaluate(self):
        arrays = arrays_in(self)

        def allocate(*spaces):
            return {array: Memory(array) for array in arrays if array.space in spaces}

        shared = allocate("global", "constant")
        local_ids = list(itertools.product(*map(range, self.geometry.group_size)))
        for group in itertools.product(*map(range, self.geometry.groups)):
            memory = shared | allocate("local")
            items = [
                WorkItem(self.geometry, group, local_id, memory | allocate("private"))
                for local_id in local_ids
            ]
            runs = [run_block(self.body, item) for item in items]
            for barriers in itertools.zip_longest(*runs):
                if any(barrier is not barriers[0] for barrier in barriers):
                    raise Undefined("only part of a group reaches a barrier")
        return shared

    def _array_arguments(self):
        return [array for array in arrays_in(self) if array.is_argument]

    def source(self):
        values = nodes_in(self, Argument)
        parameters = [array.pointer() for array in self._array_arguments()]
        parameters += [f"{value.type} {value}" for value in values]
        own = [array for array in arrays_in(self) if not array.is_argument]
        declarations = [_declaration(array) for array in own if array.space != "constant"]
        declarations += [f"{v.type} {v} = {constant(v.type, 0)};" for v in nodes_in(self, Variable)]
        # Reversed, so that each helper stands before its callers.
        calls = [child for child in self.walk() if isinstance(child, Call)][::-1]
        size = ", ".join(map(str, (*self.geometry.group_size, 1, 1)[:3]))
        code = [
            *(_declaration(array) for array in own if array.space == "constant"),
            *dict.fromkeys(call.definition() for call in calls),
            *[f"__attribute__((reqd_work_group_size({size})))"] * self.fixed_group_size,
            f"kernel void fuzz({', '.join(parameters)})",
            "{",
            *(f"    {declaration}" for declaration in declarations),
            *indented(self.body),
            "}",
        ]
        return "\n".join([*self._preamble("\n".join(code)), *code, ""])

    def _preamble(self, code):
        geometry = self.geometry
        yield (
            f"// global size {geometry.global_size}, local size {geometry.local_size},"
            f" offset {geometry.offset}"
        )
        yield from (f"// {value} = {value.value}" for value in nodes_in(self, Argument))
        if "atom_" in code:
            yield "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable"
        if RECORD.name in code:
            yield RECORD_DEFINITION
        views = (e for e in nodes_in(self, Element) if e.type is not e.array.type)
        for type_ in dict.fromkeys(view.type for view in views if not view.needs_vload):
            yield f"typedef {type_} __attribute__((may_alias)) any_{type_};"


def _declaration(array):
    values = ", ".join(str(constant(array.type, value)) for value in array.contents)
    initializer = f" = {{{values}}}" if values else ""
    return f"{array.space} {array.type} {array.name}[{array.length}]{initializer};"
