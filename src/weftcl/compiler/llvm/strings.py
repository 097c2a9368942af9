"""Read LLVM's strings, in which a byte may be spelled as a backslash and two hex digits."""


def unescape_bytes(spelled: str) -> bytes:
    """The content of a string, with or without its quotes."""
    as_in_python = spelled.strip('"').replace("\\\\", "\\5C").replace("\\", "\\x")
    return as_in_python.encode().decode("unicode_escape").encode("latin-1")


def unescape(spelled: str) -> str:
    return unescape_bytes(spelled).decode(errors="replace")
