"""Arithmetic whose result must not depend on what a variant knows, or on its width."""

from dataclasses import replace

from tests.fuzz.generator.digests import digest, mix
from tests.fuzz.generator.frame import Frame
from tests.fuzz.generator.geometry import random_geometry
from tests.fuzz.language.datatypes import (
    DOUBLE,
    FLOAT,
    INT,
    INTEGERS,
    LONG,
    UCHAR,
    UINT,
    ULONG,
    vector,
)
from tests.fuzz.language.expressions import (
    Argument,
    Binary,
    Select,
    at,
    binary,
    cast,
    compare,
    constant,
)
from tests.fuzz.language.statements import Assign, If
from tests.fuzz.language.unspecified import ContractedAssign, Formula

_FLOAT_FORMULAS = (
    *("{0} * {1} + {2}", "{0} + {1} * {2}", "{0} * {1} - {2} * {0}", "{0} - {1} * {2}") * 2,
    *("{0} / {1}", "{0} / {1} + {2}", "mad({0}, {1}, {2})", "fma({0}, {1}, {2})", "sqrt({0})"),
    *("fmin({0}, {1})", "fmax({0}, {1})", "mix({0}, {1}, {2})", "rsqrt({0})", "exp({0})"),
    *("log({0})", "floor({0})", "round({0})", "fmod({0}, {1})", "dot({0}, {1}) + {2}"),
)
_FLOAT_FORMULAS += (
    *("max({0}, {1})", "min({0}, {1})", "clamp({0}, {1}, {2})", "sign({0})", "step({0}, {1})"),
    *("{0} < {1} ? {0} : {1}", "hypot({0}, {1})", "smoothstep({0}, {1}, {2})", "maxmag({0}, {1})"),
)
_INTEGER_FORMULAS = (
    *("{0} / {1}", "{0} % {1}", "{0} / ({1} & 1)", "{0} % ({1} >> 31)", "{0} / ({1} >> 31)"),
    *("clamp({0}, {1}, {2})", "{0} << {1}", "abs({0}) >> 1"),
)
_SINGLE_FORMULAS = (
    *("native_divide({0}, {1})", "native_rsqrt({0})", "native_recip({0})", "native_exp({0})"),
    *("native_sin({0})", "half_sqrt({0})", "cos({0})", "pow({0}, {1})", "length({0}) + {1}"),
)
_ROUNDINGS = ("", "", "", "_rte", "_rtp", "_rtn")
_UNTOUCHED = 83
"""In each byte. A rounder pattern could be a result: 0x55 is a third of the largest number."""


def _operand(frame, type_):
    """From memory, or known to no variant, to a specialized one alone, or to all."""
    choose = frame.choose
    match frame.rng.randrange(6):
        case 0 | 1:
            return at(choose.buffer("in", type_, read_only=True), frame.pick(frame.me, frame.me, 0))
        case 2:
            return constant(type_, choose.value(type_.element))
        case 3:
            return frame.values.convert(type_, frame.me)
    known = frame.pick(0, 1, -1, 3, 13, 1000, choose.value(INT))
    return frame.values.convert(type_, Argument(choose.name("n"), INT, known))


def _store_unspecified(frame, value):
    untouched = value.type.element.convert(_UNTOUCHED * 0x0101010101010101)
    contents = ((untouched,) * len(value.type.members) or untouched,)
    array = replace(frame.choose.buffer("loose", value.type, contents), is_unspecified=True)
    return ContractedAssign(at(array, frame.me), value)


def floats(rng):
    frame = Frame(rng, random_geometry(rng, False, rng.choice((1, 1, 2))))
    type_ = frame.pick(FLOAT, FLOAT, FLOAT, DOUBLE, vector(FLOAT, 4), vector(DOUBLE, 2))
    frame.choose.special_floats = frame.pick(0, 0, 0.2)
    formulas = _FLOAT_FORMULAS + _SINGLE_FORMULAS * (type_.bits == 32)
    running = frame.choose.variable("running", type_)

    def formula(depth, *first):
        text = rng.choice(formulas)
        operands = [
            formula(depth - 1) if depth and frame.chance(0.25) else _operand(frame, type_)
            for _ in range(sum(f"{{{n}}}" in text for n in range(3)) - len(first))
        ]
        return Formula(
            type_, text, tuple(rng.sample([*first, *operands], len(first) + len(operands)))
        )

    body = [_store_unspecified(frame, formula(1)) for _ in range(frame.pick(1, 2))]
    if frame.chance(0.4):
        step = frame.sometimes([ContractedAssign(running, formula(0, running))])
        body += [Assign(running, _operand(frame, type_)), *frame.count(3, lambda _: step)]
        body.append(_store_unspecified(frame, running))
    exact = frame.values.expression(type_, frame.scope, 2)
    body.append(Assign(at(frame.buffer("out", type_), frame.me), exact))
    return frame.kernel(frame.sometimes(body))


def conversions(rng):
    """A float that does not fit gives some value of the integer type, and harms nothing."""
    frame = Frame(rng, random_geometry(rng, False, 1))
    choose = frame.choose
    choose.special_floats = 0.5
    body = []
    for _ in range(frame.pick(2, 3, 4)):
        source, target = frame.pick(FLOAT, FLOAT, DOUBLE), frame.pick(INT, UINT, *INTEGERS)
        operands = _operand(frame, source), _operand(frame, source)
        value = frame.pick("{0}", "{0} / {1}", "{0} * {1} * 1e9f", "{0} - {1}")
        spelling = frame.pick(f"({target})", f"convert_{target}{frame.pick(*_ROUNDINGS)}")
        converted = f"{spelling}({value})"
        match rng.randrange(6):
            case 0:
                ones = replace(choose.buffer("ones", UINT, (1,), read_only=True), length=256)
                index = frame.pick(
                    f"convert_uchar({value})", f"clamp({converted}, ({target})0, ({target})99)"
                )
                body.append(mix(Formula(UINT, f"{{table}}[{index}]", operands, 1, ones)))
            case 1:
                holds = Formula(INT, f"min({converted}, ({target})9) != 10", operands, 1)
                body.append(If(holds, (mix(frame.me),)))
            case 2:
                body += digest(frame.values.convert(target, operands[0]))
            case 3:
                body += digest(cast(source, _operand(frame, frame.pick(ULONG, LONG, UINT))))
            case _:
                wide = frame.pick(ULONG, UINT) if target.bits < 64 else ULONG
                body.append(
                    _store_unspecified(frame, Formula(wide, f"({wide}){converted} * 2", operands))
                )
    return frame.kernel([*frame.sometimes(body), frame.store_path()])


def _long_products(frame, seed):
    """Halves of products feed the next ones, as in Philox. A few factors outgrow 32 bits."""
    words = [cast(ULONG, cast(UINT, each)) for each in (seed, _operand(frame, UINT))]
    for _ in range(frame.pick(1, 2, 3)):
        multiplier = constant(ULONG, frame.pick(0xD2511F53, 2**32 - 1, 2**32, 7))
        product = words[-1] * frame.pick(words[0], multiplier)
        high, low = product >> frame.pick(32, 32, 32, 31), product & (2**32 - 1)
        words += [low, frame.pick(high, high ^ words[0], high + words[0], high ^ low)]
    order = compare(frame.pick("<", ">=", "=="), words[-1], words[-2])
    return [mix(cast(UINT, words[-1])), If(order, (mix(cast(UINT, words[-2])),))]


def integers(rng):
    """Hashes that overflow signed types, products in 64 bits, and division of any numbers."""
    frame = Frame(rng, random_geometry(rng, False, 1))
    choose, type_ = frame.choose, frame.pick(INT, INT, INT, LONG, UINT, ULONG)
    state, body = choose.variable("state", type_), []

    def large():
        return choose.number(type_, frame.pick(1103515245, 2**31 - 1, choose.value(type_)))

    def wrapping(op, left, right):
        return Binary(op, left, right, wraps=type_.signed)

    def step():
        hashed = wrapping(frame.pick("+", "-"), wrapping("*", state, large()), large())
        divisor = frame.pick(
            2, 3, 7, 100, 641, 1000003, 2**31 - 1, rng.getrandbits(type_.bits - 1) + 1
        )
        divisor = choose.number(type_, frame.pick(divisor, divisor, -divisor - 1))
        match rng.randrange(8):
            case 0:
                return [If(wrapping("+", state, large()) > state, (mix(7),))]
            case 1:
                return digest(frame.pick(cast(LONG, hashed), cast(DOUBLE, hashed), hashed >> 9))
            case 2:
                return digest(
                    Select(hashed < 0, wrapping("-", constant(type_, 0), hashed), hashed) % 97
                )
            case 3:  # A hash table's slot is a value, though it ends in an address.
                slot = frame.pick(
                    hashed >> 8 & 63, (hashed % 50 + 50) % 50, cast(UCHAR, hashed >> 3)
                )
                return [mix(at(frame.input(UINT), slot))]
            case 4:
                return digest(binary(frame.pick("/", "%"), hashed, binary("max", state, 1)))
            case 5:
                return [Assign(state, hashed)]
            case 6:
                return _long_products(frame, hashed)
        return digest(binary(frame.pick("/", "%"), frame.pick(hashed, state), divisor))

    start = frame.pick(cast(type_, frame.me), _operand(frame, type_))
    if frame.chance(0.3):
        operands = tuple(frame.pick(state, large(), _operand(frame, type_)) for _ in range(3))
        text = frame.pick(*_INTEGER_FORMULAS, *["mad24({0}, {1}, {2})"] * (type_.bits == 32))
        body.append(_store_unspecified(frame, Formula(type_, text, operands)))
    for _ in range(frame.pick(2, 3, 4)):
        statements = step()
        body += frame.count(3, lambda _, s=statements: s) if frame.chance(0.2) else statements
    return frame.kernel([Assign(state, start), *body, *frame.summary(state)])
