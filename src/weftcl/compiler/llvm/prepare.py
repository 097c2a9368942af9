"""Have LLVM turn one variant of one kernel into a single clean function, for any target.

The variant's promises go in as text, before LLVM optimizes: an entry function that passes the
fixed arguments as constants, and definitions of the work-item primitives. What they leave open
comes out as calls such as `weft.local_id.0`, which return i32, or i64 in a large variant.
"""

import re
from collections.abc import Collection, Mapping

from weftcl.compiler.analysis.calls import frame_bytes
from weftcl.compiler.ir import values
from weftcl.compiler.ir.parse import parse
from weftcl.compiler.llvm import aliasing
from weftcl.compiler.llvm.arithmetic import (
    FLOAT_TYPES,
    flush_denormals,
    has_folded_nan,
    settle_multiply_adds,
)
from weftcl.compiler.llvm.clean_up import clean_up
from weftcl.compiler.llvm.division import guard_divisions
from weftcl.compiler.llvm.library import link_builtins
from weftcl.compiler.llvm.module import Module
from weftcl.compiler.llvm.pattern import Pattern
from weftcl.compiler.llvm.promises import (
    ENTRY,
    common_format,
    entry_function,
    without_words,
    work_item_primitives,
)
from weftcl.compiler.llvm.retarget import strip_spir
from weftcl.protocol.kernel import Kernel, Target, Variant

_ATTRIBUTE_GROUP = re.compile(r"\nattributes #.*")
_UNWANTED_ATTRIBUTES = re.compile(r' (?:noinline|alwaysinline|optnone|"[\w-]*-fp-math"="true")')
_BEFORE_ATTRIBUTES = re.compile(r"\ndefine (?!.* noinline ).*\)(?: \w*unnamed_addr)?")
"""Only the checking mode's own functions have `noinline` outside a group of attributes."""

_HEADER = Pattern(r"\ndefine [^@\n]*@([\w.]+)\(.*")


def prepare(
    module: Module,
    kernel: Kernel,
    target: Target,
    variant: Variant,
    answers: Mapping[str, str],
    outlined: Collection[str] = (),
) -> values.Module:
    """The module in which `ENTRY` is the kernel, with all but `noinline` builtins inlined.

    `answers` gives the typed constants that the target's constant primitives return.
    `outlined` names further functions that are not to be inlined.
    """
    text = guard_divisions(force_inlining(strip_spir(module.text)))
    is_shared = aliasing.synchronizes(text)
    primitives = work_item_primitives(kernel, variant) | {
        name: f"define {answer.split()[0]} @{name}() alwaysinline {{ ret {answer} }}"
        for name, answer in (common_format(variant) | dict(answers)).items()
    }
    entry = entry_function(text, kernel, variant, is_shared)
    linked = link_builtins(
        f"{aliasing.mark_sharing(text) if is_shared else text}\n{entry}", primitives
    )
    settled = _settle_rounding(linked, answers, module.denormals_are_zero)
    prepared = clean_up(_keep_out_of_line(settled, outlined), ENTRY, target.triple, variant.effort)
    if (variant.integers or variant.global_size) and has_folded_nan(text, prepared):
        unknowing = variant._replace(integers=(), global_size=None)
        return prepare(module, kernel, target, unknowing, answers, outlined)
    parsed = parse(prepared)
    if is_shared:
        aliasing.remove_marks(parsed)
    scalars = without_words(variant, kernel)
    if scalars != variant and _private_bytes(parsed):
        # A struct that is read by a variable index, or passed on, would be copied for each item.
        uncopied = prepare(module, kernel, target, scalars, answers, outlined)
        return min(parsed, uncopied, key=_private_bytes)
    return parsed


def _private_bytes(module: values.Module) -> int:
    return frame_bytes(module.functions[ENTRY])


def _keep_out_of_line(text: str, names: Collection[str]) -> str:
    def mark(header: re.Match[str]) -> str:
        if header[1] not in names:
            return header[0]
        return _BEFORE_ATTRIBUTES.sub(r"\g<0> noinline", header[0].replace(" alwaysinline", ""))

    return _HEADER.sub(mark, text) if names else text


def _settle_rounding(text: str, answers: Mapping[str, str], flushes: bool) -> str:
    if answers["__weft_is_gpu"] == "i1 true":
        return settle_multiply_adds(text, FLOAT_TYPES)
    # A CPU would compute the fma of halves in float, and so round twice.
    fused = FLOAT_TYPES - {"half"} if answers["__weft_has_fma"] == "i1 true" else ()
    return settle_multiply_adds(flush_denormals(text) if flushes else text, fused)


def force_inlining(text: str) -> str:
    """A high threshold is not enough: LLVM has others, as for calls that it takes to be rare."""
    text = _BEFORE_ATTRIBUTES.sub(r"\g<0> alwaysinline", text)
    # A group may not be left empty.
    return _ATTRIBUTE_GROUP.sub(lambda group: _UNWANTED_ATTRIBUTES.sub(" nounwind", group[0]), text)
