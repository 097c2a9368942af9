"""Simplify a program that cannot run as it was written, in the hope that it then can.

Other platforms look for recursion, undefined functions and calls through pointers only after they
have optimized, so programs have tail recursion, and such calls in code that never runs.
"""

from weftcl.compiler.llvm import optimizer
from weftcl.compiler.llvm.definedness import define_behaviour
from weftcl.compiler.llvm.pattern import Pattern
from weftcl.compiler.llvm.retarget import NEUTRAL_TRIPLE

_TARGET = Pattern(r"\ntarget (?:triple|datalayout) = .*")
_NOT_INLINED = Pattern(r"(\nattributes #.*?) noinline(?: (.*) optnone)?")
_SIMPLIFY = "sroa,instsimplify,sccp,adce,simplifycfg"
_PASSES = f"cgscc(devirt<4>(inline,function({_SIMPLIFY},tailcallelim,{_SIMPLIFY}))),globaldce"
# Inlining would turn `restrict` into metadata, which holds even across a barrier.
_OPTIONS = ("-inline-threshold=2000", "-enable-noalias-to-md-conversion=false")


def simplify_program(text: str) -> str:
    target = "".join(_TARGET.findall(text))
    text = _NOT_INLINED.sub(r"\1 \2", define_behaviour(_TARGET.sub("", text)))
    simplified = optimizer.run_passes(text, NEUTRAL_TRIPLE, _PASSES, *_OPTIONS)
    return _TARGET.sub("", simplified).replace("\n\n", f"{target}\n\n", 1)
