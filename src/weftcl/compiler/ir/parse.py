"""Read a module from the text that LLVM prints."""

import re
from collections.abc import Container

from weftcl.compiler.ir.parse_body import parse_body
from weftcl.compiler.ir.tokens import Tokens
from weftcl.compiler.ir.types import Type, pointer
from weftcl.compiler.ir.values import Function, Global, Module, Parameter

# A pattern that starts with a newline is found five times as fast as one that starts with `^`.
_FUNCTION = re.compile(r"\n(?:(define .*) \{\n((?:.*\n)*?)\}$|(declare .*))", re.MULTILINE)
_TYPE = re.compile(r'\n(%(?:"[^"]*"|\S+)) = type (.*)')
_GLOBAL = re.compile(r'\n(@(?:"[^"]*"|\S+))(.*)')
_ATTRIBUTES = re.compile(r"\nattributes (#\d+) = \{(.*)\}")
_METADATA = re.compile(r"\n!(\d+) = (.*)")
_ATTACHMENT = re.compile(r" !([\w.]+) !(\d+)")
_GLOBAL_TAIL = re.compile(r"(?:, align (\d+))?(?:, ![\w.]+ !\d+)*(?: #\d+)?$")


def parse(text: str, bodies: Container[str] | None = None) -> Module:
    """Parse a module. If `bodies` is given, other functions get their `source` but no blocks."""
    text = f"\n{text}"
    module = Module(metadata={int(number): node for number, node in _METADATA.findall(text)})
    spelled = dict(_TYPE.findall(text))
    module.type_definitions = [f"{name} = type {body}" for name, body in spelled.items()]
    named: dict[str, Type] = {}

    def named_type(name: str) -> Type:
        if name not in named:
            named[name] = Tokens(spelled[name], named_type).type(name)
        return named[name]

    for name, rest in _GLOBAL.findall(text):
        head = rest.partition("] [")[0]  # Only the type is read, and a table may be huge.
        if variable := _parse_global(name + rest, Tokens(f"{name}{head}]", named_type)):
            module.globals[variable.text] = variable

    groups = dict(_ATTRIBUTES.findall(text))
    parameter_names = {}
    for definition, body, declaration in _FUNCTION.findall(text):
        header = definition or declaration
        function, names = _parse_header(Tokens(header, named_type), groups)
        function.metadata = {kind: int(node) for kind, node in _ATTACHMENT.findall(header)}
        function.source = body
        module.functions[function.name] = function
        parameter_names[function] = names
    for function, names in parameter_names.items():
        if function.source and (bodies is None or function.name in bodies):
            parse_body(function, names, module, named_type)
    return module


def _parse_global(line: str, tokens: Tokens) -> Global | None:
    name, space = tokens.take(), 0
    while tokens.peek() not in ("global", "constant", "alias", "ifunc"):
        space = tokens.address_space() or space
        if tokens.peek() not in ("global", "constant"):
            tokens.take()
    kind = tokens.take()
    if kind in ("alias", "ifunc") or name.startswith("@llvm."):
        return None
    value_type = tokens.type()
    start = max(0, len(line) - 200)
    tail = _GLOBAL_TAIL.search(line, start)
    assert tail is not None
    align = int(tail[1] or value_type.align)
    definition = f"{line[: tail.start()]}, align {align}"
    return Global(pointer(space), name, value_type, align, kind == "constant", definition)


def _parse_header(tokens: Tokens, groups: dict[str, str]) -> tuple[Function, list[str]]:
    while not tokens.at_type():  # A declaration has its metadata in front.
        tokens.take()
        tokens.skip_parentheses()
    keywords = tokens.words[: tokens.at]
    result = tokens.type()
    function = Function(tokens.take()[1:], result)
    kept = ("internal", "private", "spir_kernel")
    function.linkage = " ".join(word for word in keywords if word in kept)
    names = []
    tokens.take()
    while not tokens.accept(")"):
        if tokens.accept("...") or tokens.accept(","):
            continue
        if tokens.accept("metadata"):
            continue
        parameter, name = _parse_parameter(tokens)
        function.parameters.append(parameter)
        names.append(name)
    function.attributes = " ".join(groups.get(word, "") for word in tokens.words[tokens.at :])
    return function, names


def _parse_parameter(tokens: Tokens) -> tuple[Parameter, str]:
    parameter, name = Parameter(tokens.type()), ""
    is_read_only, readable = False, 0
    while tokens.peek() not in (",", ")"):
        word = tokens.take()
        if word == "byval":
            tokens.take()
            parameter.byval = tokens.type()
            tokens.take()
        elif word == "align":
            parameter.align = int(tokens.take())
        elif word == "noalias":
            parameter.attributes, parameter.is_unaliased = word, True
        elif word == "readonly":
            is_read_only = True
        elif word == "dereferenceable":
            tokens.take()
            readable = int(tokens.take())
            tokens.take()
        elif word[0] == "%":
            name = word
        else:
            tokens.skip_parentheses()
    parameter.constant_bytes = readable if is_read_only and parameter.is_unaliased else 0
    return parameter, name
