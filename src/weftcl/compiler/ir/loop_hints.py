"""What LLVM is told about a loop. A hint is the `detail` of the branch in its latch."""

_FIRST_NODE = 2**31
"""Beyond the numbers of debug information."""
_KNOWN_TRIPS = '!{!"llvm.loop.unroll.runtime.disable"}'
_SCALAR = '!{!"llvm.loop.vectorize.enable", i1 false}'
_KINDS = (
    '!{!"llvm.loop.unroll.full"}',
    '!{!"llvm.loop.unroll.disable"}',
    _KNOWN_TRIPS,
    _SCALAR,
    f"{_SCALAR}, {_KNOWN_TRIPS}",
)
_NODES = {
    f"!llvm.loop !{node}": f"!{node} = distinct !{{!{node}, {kind}}}"
    for node, kind in enumerate(_KINDS, _FIRST_NODE)
}

UNROLL_FULLY, KEEP_ROLLED, NO_REMAINDER, KEEP_SCALAR, SCALAR_WITHOUT_REMAINDER = _NODES
"""Without a remainder, a loop is unrolled only where the number of iterations is known."""


def hint_in(attachments: str) -> str:
    """Ours, among the metadata behind a printed branch."""
    return next((hint for hint in _NODES if hint[1:] in attachments), "")


def define_hint(hint: str) -> str:
    return _NODES[hint]
