"""Random expressions: data, conditions and indices."""

from tests.fuzz.generator.scope import INDEX_TYPES, Position
from tests.fuzz.language.datatypes import (
    INTEGERS,
    RECORD,
    SHORT,
    UCHAR,
    UINT,
    USHORT,
    integer,
    vector,
    with_element,
)
from tests.fuzz.language.expressions import (
    COMPARISONS,
    Argument,
    Binary,
    Cast,
    Compare,
    Element,
    Id,
    Literal,
    Logical,
    Part,
    Reinterpret,
    Select,
    Unary,
    binary,
    cast,
    compare,
    constant,
)
from tests.fuzz.language.machine import Array

_MAX_POSITION = 8000
_RARE_OPERATIONS = ("min", "max", "rotate", "mul_hi", "hadd", "add_sat", "sub_sat")


class Values:
    def __init__(self, choose):
        self.choose, self.rng = choose, choose.rng
        self.inputs = []
        self.finished_counters = []
        """Counters of loops that have ended: values that are live out of their loop."""
        table = tuple(choose.value(UINT) for _ in range(choose.pick(4, 7, 16)))
        self.table = Array("table", "constant", UINT, len(table), table, read_only=True)

    def expression(self, type_, scope, depth=2):
        if depth == 0 or self.choose.chance(0.2):
            return self._leaf(type_, scope)
        weights = {self._select: 1.5}
        if type_ is RECORD:
            weights |= {self._literal: 1}
        elif type_.is_float:
            weights |= {self._float_arithmetic: 6}
        else:
            weights |= {self._arithmetic: 7, self._shift: 1.5, self._builtin: 1.5}
            weights |= {self._division: 0.7, self._reinterpretation: 0.3}
        if type_.members:
            weights |= {self._literal: 2}
        return self.choose.weighted(weights)(type_, scope, depth - 1)

    def _pair(self, type_, scope, depth):
        return self.expression(type_, scope, depth), self.expression(type_, scope, depth)

    def _select(self, type_, scope, depth):
        if type_.members and type_ is not RECORD and self.choose.chance(0.5):
            condition = Compare(self.choose.pick(*COMPARISONS), *self._pair(type_, scope, 0))
        else:
            condition = self.condition(scope, depth)
        return Select(condition, *self._pair(type_, scope, depth))

    def _literal(self, type_, scope, _depth):
        members = type_.members
        if type_ is not RECORD and len(members) != 3:
            members = (vector(type_.element, len(members) // 2),) * 2
        return Literal(type_, tuple(self._leaf(member, scope) for member in members))

    def _float_arithmetic(self, type_, scope, depth):
        op = self.choose.pick("+", "+", "-", "*", "*")
        left = self.expression(type_, scope, depth)
        if self.choose.chance(0.15):
            return Unary(self.choose.pick("fabs", "-"), left)
        if self.choose.chance(0.3):
            return Binary(op, left, constant(type_, self.choose.pick(0, -1, 1, 3, 0.5, 0.1)))
        return Binary(op, left, self.expression(type_, scope, depth))

    def _arithmetic(self, type_, scope, depth):
        op = self.choose.pick("+", "+", "-", "*", "^", "^", "&", "|")
        left, right = self._pair(type_, scope, depth)
        if op in "^&|" or (type_.bits < 32 and op != "*"):
            return Binary(op, left, right)
        if type_.signed and self.choose.has_overflow:
            return Binary(op, left, right, wraps=True)
        if type_.signed and self.choose.chance(0.3):  # narrow operands cannot overflow
            narrow = with_element(type_, SHORT)
            return Binary(op, *(cast(type_, cast(narrow, side)) for side in (left, right)))
        wrapping = with_element(type_, integer(max(type_.bits, 32), False))
        return cast(type_, binary(op, cast(wrapping, left), right))

    def _shift(self, type_, scope, depth):
        left, count = self._pair(type_, scope, depth)
        if self.choose.chance(0.5):
            count = constant(type_, self.rng.randrange(type_.bits))
        elif type_.bits < 32:
            count = binary("&", count, type_.bits - 1)
        return Binary(self.choose.pick("<<", ">>"), left, count)

    def _builtin(self, type_, scope, depth):
        left, right = self._pair(type_, scope, depth)
        if self.choose.chance(0.25):
            return Unary(self.choose.pick("~", "popcount", "clz"), left)
        return Binary(self.choose.pick("min", "max", *_RARE_OPERATIONS), left, right)

    def _division(self, type_, scope, depth):
        op, dividend = self.choose.pick("/", "%"), self.expression(type_, scope, depth)
        divisor = self._leaf(type_, self.choose.pick(scope, scope.only_uniform()))
        if type_.members:
            return Binary(op, dividend, binary("max", divisor, 1))
        if self.choose.chance(0.4):
            return Binary(
                op, dividend, self.choose.number(type_, self.choose.pick(1, 3, 7, 8, 100))
            )
        safe = compare("!=", divisor, 0)
        if type_.signed:
            safe = Logical("&&", safe, compare("!=", divisor, -1))
        return Select(safe, Binary(op, dividend, divisor), self._leaf(type_, scope))

    def _reinterpretation(self, type_, scope, depth):
        sources = [t for t in INTEGERS if type_.size / t.size in (1, 2, 4, 8)]
        if len(type_.members) == 3 or not sources:
            return self._arithmetic(type_, scope, depth)
        element = self.rng.choice(sources)
        source = vector(element, type_.size // element.size)
        return Reinterpret(type_, self.expression(source, scope, depth))

    def _leaf(self, type_, scope):
        weights = {self._variable: 6, self._number: 2, self._id: 2, self._input: 2.5}
        weights |= {self._shared: 2 * bool(scope.tiles), self._lookup: 0.2}
        if not scope.uniform:
            weights |= {self._private: 2 * bool(scope.privates), self._own: 0.5 * bool(scope.owned)}
        return self.convert(type_, self.choose.weighted(weights)(type_, scope))

    def convert(self, type_, value):
        """Make a value of one type out of a value of any other."""
        source, length = value.type, len(type_.members)
        if source is type_ and not (length and self.choose.chance(0.3)):
            return value
        if type_ is RECORD:
            return value if source is RECORD else self._record_around(value)
        if source.members:
            count = length if length and source is not RECORD else 1
            value = Part(value, tuple(self.rng.choices(range(len(source.members)), k=count)))
        wanted = with_element(value.type, type_.element)
        if value.type.is_float and not type_.is_float:
            value = self._to_integer(wanted, value)
        elif type_.is_float and not value.type.is_float and self.choose.chance(0.6):
            value = cast(with_element(value.type, self.choose.pick(SHORT, UCHAR)), value)
        value = cast(wanted, value)
        return value if value.type is type_ else Literal(type_, (value,))

    def _to_integer(self, type_, value):
        """A compiler may convert before it tests the range, and must come to no harm by it."""
        if type_.members or self.choose.chance(0.5):
            return Cast(type_, value, saturates=True)
        fits = Logical("&&", value >= max(type_.lowest, -1000), value < min(type_.highest, 1e9))
        return Select(fits, Cast(type_, value), constant(type_, 5))

    def _record_around(self, value):
        parts = [constant(member, self.choose.value(member)) for member in RECORD.members]
        at = self.rng.randrange(len(parts))
        parts[at] = self.convert(parts[at].type, value)
        return Literal(RECORD, tuple(parts))

    def _variable(self, type_, scope):
        pool = list(scope.uniform_variables)
        if not scope.uniform:
            pool += [*scope.variables, *scope.variables, *self.finished_counters[-2:]]
        pool += [variable for variable in pool if variable.type is type_] * 2
        return self.rng.choice(pool) if pool else self._number(type_, scope)

    def _number(self, type_, _scope):
        if len(type_.members) in (0, 3):
            return self.choose.number(type_.element, self.choose.value(type_.element))
        return Argument(self.choose.name("n"), type_, self.choose.value(type_))

    def _id(self, _type, scope):
        if scope.uniform or self.choose.chance(0.8):
            return self.position(scope, self.choose.pick(0, 0, 1)).expression
        return Id("global_id", self.rng.randrange(len(self.choose.geometry.offset)))

    def _lookup(self, _type, scope):
        return Element(UINT, self.table, self.index(scope, self.table.length))

    def _private(self, _type, scope):
        return self.private_element(scope)

    def _own(self, _type, scope):
        owned = self.rng.choice(scope.owned)
        element = Element(owned.array.type, owned.array, owned.slot(scope))
        return Select(owned.guard, element, constant(element.type, 1)) if owned.guard else element

    def _shared(self, _type, scope):
        tile = self.rng.choice(scope.tiles)
        return tile_element(tile, self.index(scope, tile.length))

    def _input(self, _type, scope):
        """Buffers end at their last use, so a load that a guard turns off must not happen."""
        if len(self.inputs) < 4 and self.choose.chance(1 / (1 + len(self.inputs))):
            self.inputs.append(self.choose.buffer("in", self.choose.stored_type(), read_only=True))
        array = self.rng.choice(self.inputs)
        view, position = self._view(array), self.position(scope)
        index, guard = position.expression, None
        shift = self.choose.number(index.type, self.choose.pick(1, 1, 2, 5, 17))
        limit = self.choose.number(index.type, self.rng.randint(1, position.most + 1))
        match self.rng.randrange(8):
            case 0:
                guard = compare("<", index, limit)
            case 1:
                guard, index = compare(">=", index, shift), binary("-", index, shift)
            case 2:
                index = binary("-", index, shift)
                guard = Logical("&&", compare(">=", index, 0), compare("<", index, limit))
        element = Element(view, array, index)
        return Select(guard, element, constant(view, 2)) if guard else element

    def _view(self, array):
        """The array's own type, or now and then an access of another size."""
        type_ = array.type
        if type_.members or self.choose.chance(0.8):
            return type_
        if type_.is_float or type_.size == 1 or self.choose.chance(0.4):
            return vector(type_, self.choose.pick(2, 3, 4))
        return self.rng.choice([t for t in INTEGERS if t.size < type_.size])

    def private_element(self, scope):
        array = self.rng.choice(scope.privates)
        view = self._view(array)
        return Element(view, array, self.index(scope, array.length * array.type.size // view.size))

    def index(self, scope, length):
        """An index below `length`."""
        position = self.position(scope.only_uniform() if self.choose.chance(0.35) else scope)
        index = position.expression
        if position.most < length:
            return index
        if self.choose.chance(0.3):
            return binary("min", index, self.choose.number(index.type, length - 1))
        return binary("%", index, self.choose.number(index.type, length))

    def position(self, scope, depth=None):
        """An id or a counter, taken through the arithmetic that indices are made of."""
        if depth is None:
            depth = self.choose.pick(0, 1, 1, 2)
        if depth == 0:
            pool = [p for p in scope.positions if p.uniform or not scope.uniform]
            # The latest are the counters of the loops around this point.
            return self.rng.choice(pool + pool[-2:] * 2)
        inner = self.position(scope, depth - 1)
        index, most = inner.expression, inner.most
        if self.choose.chance(0.2):
            index = cast(self.rng.choice(INDEX_TYPES), index)
        index, most = self._index_step(index, most, scope)
        return Position(index, most) if most <= _MAX_POSITION else inner

    def _index_step(self, index, most, scope):
        def apply(op, value):
            return binary(op, index, self.choose.number(index.type, value))

        small, other = self.choose.pick(1, 1, 2, 2, 3, 4, 5, 8, 17), self.position(scope, 0)
        match self.rng.randrange(12):
            case 0 | 1:
                return apply("+", small), most + small
            case 2:
                return apply("*", small), most * small
            case 3 | 4:
                scaled = self.choose.pick(small, other.most + 1)
                return binary("+", apply("*", scaled), other.expression), most * scaled + other.most
            case 5:
                return binary("-", self.choose.number(index.type, most), index), most
            case 6:
                return apply("^", small), most + small
            case 7:
                return apply(self.choose.pick("/", "%", "&"), small), most
            case 8:
                signed = cast(integer(index.type.bits, True), index)
                lowered = binary("max", binary("-", signed, small), 0)
                return binary("min", lowered, self.choose.number(signed.type, most // 2)), most // 2
            case 9:  # wraps within the range
                narrow = self.choose.pick(UCHAR, USHORT, UINT)
                start = self.choose.number(narrow, -self.rng.randint(0, most))
                wrapped = cast(index.type, binary("+", cast(narrow, index), start))
                return (wrapped, 255) if narrow is UCHAR else (binary("&", wrapped, 511), 511)
            case 10:
                return binary("+", index, other.expression), most + other.most
        mask = self.choose.pick(3, 15, 63)
        return binary("&", self.convert(index.type, self._variable(UINT, scope)), mask), mask

    def condition(self, scope, depth=1):
        weights = {self._bound: 4, self._residue: 1.5, self._comparison: 2, self._bit: 2}
        weights |= {self._both: 2 * bool(depth), self._raw_bound: not scope.uniform}
        return self.choose.weighted(weights)(scope, depth)

    def _both(self, scope, depth):
        sides = [self.condition(self.choose.pick(scope, scope, scope.only_uniform()), depth - 1)]
        sides.insert(self.rng.randrange(2), self.condition(scope, depth - 1))
        return Logical(self.choose.pick("&&", "||"), *sides)

    def _comparison_operator(self):
        return self.choose.pick("<", "<", ">=", *COMPARISONS)

    def _bound(self, scope, _depth):
        position = self.position(scope, self.choose.pick(0, 0, 0, 1))
        index, most = position.expression, position.most
        if self.choose.chance(0.25):
            limit = self.position(scope.only_uniform()).expression
        else:
            anywhere = self.rng.randint(0, most + 1)
            limit = self.choose.number(index.type, self.choose.pick(0, 1, most, *[anywhere] * 4))
        sides = [index, cast(index.type, limit)]
        self.rng.shuffle(sides)
        return Compare(self._comparison_operator(), *sides)

    def _raw_bound(self, _scope, _depth):
        """The id with its offset, which may wrap in the type that it is compared in."""
        geometry, type_ = self.choose.geometry, self.rng.choice(INDEX_TYPES)
        axis = self.rng.randrange(len(geometry.offset))
        limit = geometry.offset[axis] + self.rng.randint(0, geometry.global_size[axis])
        id_ = cast(type_, Id("global_id", axis))
        return Compare(self._comparison_operator(), id_, self.choose.number(type_, limit))

    def _residue(self, scope, _depth):
        op, operand = self.choose.pick(("%", 2), ("%", 3), ("&", 1), ("&", 7), ("&", 8), ("&", 16))
        residue = binary(op, self.position(scope, 0).expression, operand)
        return compare(self.choose.pick("==", "!="), residue, 0)

    def _comparison(self, scope, depth):
        type_ = self.rng.choice(self.choose.scalars)
        left, right = self._pair(type_, scope, depth)
        if self.choose.has_overflow and not type_.is_float and self.choose.chance(0.5):
            right = Binary(self.choose.pick("+", "-", "*"), left, right, wraps=True)
        return Compare(self.choose.pick("<", ">", "<=", "!="), left, right)

    def _bit(self, scope, depth):
        bits = binary("&", self.expression(UINT, scope, depth), self.choose.pick(1, 2, 3, 4))
        return compare(self.choose.pick("==", "!="), bits, 0)


def tile_element(tile, index):
    if tile.base:
        index = binary("+", tile.base, index)
    return Element(tile.array.type, tile.array, index)
