"""The passes with which LLVM inlines and simplifies a kernel, before our own passes see it."""

from weftcl.compiler.llvm import optimizer, resident
from weftcl.compiler.llvm.pattern import Pattern

_EXPORTED = (
    r'\n(define |@(?:[-\w$.]+|"[^"]*") = )'
    r"(?!internal |private |external |appending |void @{entry})"
    r"(?:(?:weak|linkonce)(?:_odr)? |common |dso_local |hidden |protected )*"
)
_DEFINITION = Pattern(r"\ndefine .*\)(?: \w*unnamed_addr)?")

_UNSWITCHED_INSTRUCTIONS = 12
"""The most that unswitching may copy. Lanes that disagree run both copies of the loop."""
_UNROLLED_AT_FIRST, _UNROLLED_WHEN_HOT = 300, 500
"""The most instructions that a loop may become."""
_TIDY = "instcombine<no-verify-fixpoint>,simplifycfg"
# No jump threading or widening of counters: they hide what the vectorizer looks for.
# Loops are rotated before they are inlined, since each rotation takes a walk over its function.
_PASSES = (
    f"globaldce,cgscc(inline,function(lower-expect,sroa,early-cse,{_TIDY},loop(loop-rotate))),globaldce,"
    f"function(loop-mssa(loop-rotate,licm,simple-loop-unswitch<nontrivial>),{_TIDY},"
    "loop(loop-deletion,loop-unroll-full),"
    f"sroa,early-cse<memssa>,{_TIDY},loop(loop-unroll-full),sroa,"
    f"gvn<no-pre>,correlated-propagation,{_TIDY},loop-mssa(licm),dse,adce,{_TIDY}"
    "),globaldce"
)
_OTHER_USUAL_PASSES = (
    *("inferattrs", "ipsccp", "called-value-propagation", "globalopt", "mem2reg"),
    *("function-attrs", "jump-threading", "aggressive-instcombine", "libcalls-shrinkwrap"),
    *("tailcallelim", "reassociate", "constraint-elimination", "loop-instsimplify", "indvars"),
    *("loop-simplifycfg", "loop-idiom", "vector-combine", "mldst-motion", "sccp", "bdce"),
    *("memcpyopt", "deadargelim"),
)
"""Without these, clang's pipeline is nearly the list above, and needs no start of the linker."""
_AS_IN_OUR_LIST = (
    *("-enable-pre=false", "-hoist-common-insts=false", "-sink-common-insts=false"),
    *("-switch-range-to-icmp=false", "-enable-nontrivial-unswitch"),
)


def expect_kernel(triple: str) -> None:
    """Have clang get ready for a kernel's first code."""
    resident.start(_quick_arguments(triple))


def clean_up(text: str, entry: str, triple: str, effort: str) -> str:
    """Only what the function `entry` needs is kept."""
    internal = Pattern(_EXPORTED.format(entry=entry)).sub(r"\n\1internal ", text)
    if effort == "most":
        return optimizer.run_passes(internal, triple, _PASSES, *_limits(_UNROLLED_WHEN_HOT))
    if effort == "least":  # This stops unrolling. An option would need another start of clang.
        internal = _DEFINITION.sub(r"\g<0> optsize", internal)
    return resident.compile(_quick_arguments(triple), internal.encode()).decode()


def _quick_arguments(triple: str) -> list[str]:
    limits = _limits(_UNROLLED_AT_FIRST)
    return optimizer.usual_passes(triple, _OTHER_USUAL_PASSES, *_AS_IN_OUR_LIST, *limits)


def _limits(unrolled: int) -> tuple[str, ...]:
    return (
        "-inline-threshold=100000000",
        f"-unswitch-threshold={_UNSWITCHED_INSTRUCTIONS}",
        f"-unroll-threshold-default={unrolled}",
    )
