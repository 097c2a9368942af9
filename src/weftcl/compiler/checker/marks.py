"""Put calls into clang's text that carry what LLVM and our IR would forget.

They name the length of the array that an index is into, and the start of a variable's life.
"""

import re

from weftcl.compiler.llvm.syntax import edit_functions

SUBSCRIPT = "weft.subscript"
"""Takes an index and its array's length, and gives the index."""
DECLARED = "weft.declared"
"""Takes the address of a variable in memory, each time that its declaration is reached."""
UNSET = "weft.unset."
"""With a type behind it, this gives the first value of the variable whose number it takes."""

_INDEXING = re.compile(
    r"^  (%[\w.]+)( = getelementptr [\w ]*\[(\d+) x .*, i64 0, i64 )(%[\w.]+|-?\d+)(?=, !|$)",
    re.MULTILINE,
)
# A program may keep the address just past a row, or walk through all rows from the first.
_ESCAPE = re.compile(
    r"^  (?:store ptr[^,]*|ret .*|\S+ = (?:addrspacecast|select|phi) .*"
    r"|.*call (?!.*@(?:llvm\.mem|_Z\d+atom)).*)",
    re.MULTILINE,
)
_NAME = re.compile(r"%[\w.]+")
_START = re.compile(r"^  call void @llvm\.lifetime\.start\S*\(ptr (%(\w+))\).*?(, !dbg .*)?$", re.M)
_VARIABLE = re.compile(r"^  (%\w+) = alloca (.*?), align ", re.MULTILINE)
_IN_REGISTER = re.compile(r"(?:<\d+ x )?(?:i\d+|half|float|double)>?")


def mark_subscripts(text: str) -> str:
    marked = edit_functions(text, _mark_in_function)
    return f"{marked}\ndeclare i64 @{SUBSCRIPT}(i64, i64) nounwind willreturn memory(none)\n"


def _mark_in_function(code: str) -> str:
    escaping = set(_NAME.findall("".join(_ESCAPE.findall(code))))

    def mark(found: re.Match[str]) -> str:
        result, head, length, index = found.groups()
        # A struct's last field often has one element, and stands for as many as there is room for.
        is_safe = int(length) <= 1 or (index.isdigit() and int(index) < int(length))
        if is_safe or result in escaping:
            return found[0]
        marked = f"%subscript.{found.start()}"
        call = f"{marked} = call i64 @{SUBSCRIPT}(i64 {index}, i64 {length})"
        return f"  {call}\n  {result}{head}{marked}"

    return _INDEXING.sub(mark, code)


def mark_declarations(text: str, names: list[str]) -> str:
    """Replace clang's marks of where a variable's life starts. Variable n is `names[n - 1]`."""
    declarations = {f"declare void @{DECLARED}(ptr)"}

    def mark_in_function(code: str) -> str:
        types = dict(_VARIABLE.findall(code))

        def mark(start: re.Match[str]) -> str:
            address, name, place = start.groups("")
            type = types.get(address, "ptr")
            if type.startswith("ptr"):  # It starts as NULL, and an access through it is found.
                return ""
            if not _IN_REGISTER.fullmatch(type):
                return f"  call void @{DECLARED}(ptr {address}){place}"
            names.append(name)
            callee, value = UNSET + re.sub(r"\W", "", type), f"%unset.{len(names)}"
            declarations.add(f"declare {type} @{callee}(i32)")
            call = f"{value} = call {type} @{callee}(i32 {len(names)}){place}"
            return f"  {call}\n  store {type} {value}, ptr {address}, align 1{place}"

        return _START.sub(mark, code)

    marked = edit_functions(text, mark_in_function)
    return "\n".join([marked, *sorted(declarations), ""])
