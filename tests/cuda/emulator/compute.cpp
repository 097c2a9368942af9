// Arithmetic, comparisons and conversions. Approximate instructions give exact results.
#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <stdexcept>

#include "ptx.hpp"

namespace ptx {

uint64_t extend(uint64_t value, Type type)
{
    unsigned spare = type.bits ? 64 - type.bits : 0;
    return type.kind == 's' ? int64_t(value << spare) >> spare : value << spare >> spare;
}

namespace {

using Wide = __int128;

Wide widened(uint64_t value, Type type)
{
    return type.kind == 's' ? Wide(int64_t(extend(value, type))) : Wide(extend(value, type));
}

double to_real(uint64_t bits, Type type, bool flushes)
{
    if (type.bits == 32) {
        float value = std::bit_cast<float>(uint32_t(bits));
        return flushes && std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0f, value) : value;
    }
    return type.bits == 64 ? std::bit_cast<double>(bits) : double(std::bit_cast<_Float16>(uint16_t(bits)));
}

uint64_t from_real(long double value, Type type, bool flushes)
{
    if (type.bits == 32) {
        uint32_t bits = std::bit_cast<uint32_t>(float(value));
        return flushes && !(bits & 0x7F800000) ? bits & 0x80000000 : bits;
    }
    return type.bits == 64 ? std::bit_cast<uint64_t>(double(value)) : std::bit_cast<uint16_t>(_Float16(value));
}

// Sets the rounding mode that an instruction names, for as long as it lives.
struct Rounding {
    int mode;
    explicit Rounding(const Instruction &inst)
        : mode(inst.has("rz") || inst.has("rzi")   ? FE_TOWARDZERO
               : inst.has("rm") || inst.has("rmi") ? FE_DOWNWARD
               : inst.has("rp") || inst.has("rpi") ? FE_UPWARD
                                                   : FE_TONEAREST)
    {
        if (mode != FE_TONEAREST)
            fesetround(mode);
    }
    ~Rounding()
    {
        if (mode != FE_TONEAREST)
            fesetround(FE_TONEAREST);
    }
};

template <class Number> bool compare(const std::string &how, Number a, Number b)
{
    if (a != a || b != b)
        return how == "nan" || (how.size() == 3 && how[2] == 'u');
    std::string test = how.substr(0, 2);
    return test == "eq"                   ? a == b
           : test == "ne"                 ? a != b
           : test == "lt" || test == "lo" ? a < b
           : test == "le" || test == "ls" ? a <= b
           : test == "gt" || test == "hi" ? a > b
           : test == "ge" || test == "hs" ? a >= b
                                          : how == "num";
}

uint64_t convert(const Instruction &inst, uint64_t input)
{
    Rounding rounding(inst);
    Type to = inst.type, from = inst.source_type;
    bool flushes = inst.has("ftz"), is_whole = !inst.modifiers.empty() && inst.modifiers[0].back() == 'i';
    if (to.kind != 'f' && from.kind != 'f' && !inst.has("sat"))
        return extend(extend(input, from), to);
    long double value = from.kind == 'f' ? to_real(input, from, flushes) : (long double)widened(input, from);
    if (is_whole)
        value = std::nearbyint(value);
    if (to.kind == 'f')
        return from_real(inst.has("sat") ? std::fmin(std::fmax(value, 0), 1) : value, to, flushes);
    long double end = std::ldexp(1.0L, to.bits - (to.kind == 's'));
    return value != value ? 0 : uint64_t(Wide(std::clamp(value, to.kind == 's' ? -end : 0, end - 1)));
}

template <class Real> long double real_result(const Instruction &inst, Real a, Real b, Real c)
{
    const std::string &name = inst.name;
    if (name == "add") return a + b;
    if (name == "sub") return a - b;
    if (name == "mul") return a * b;
    if (name == "fma") return std::fma(a, b, c);
    if (name == "div") return a / b;
    if (name == "rcp") return 1 / a;
    if (name == "sqrt") return std::sqrt(a);
    if (name == "rsqrt") return 1 / std::sqrt((long double)a);
    if (name == "ex2") return std::exp2(a);
    if (name == "lg2") return std::log2(a);
    if (name == "sin") return std::sin(a);
    if (name == "cos") return std::cos(a);
    if (name == "tanh") return std::tanh(a);
    if (name == "neg") return -a;
    if (name == "abs") return std::fabs(a);
    if (name == "copysign") return std::copysign(b, a);
    if (inst.has("NaN") && (a != a || b != b)) return NAN;
    if (name == "min") return a != a ? b : b < a || (a == b && std::signbit(b)) ? b : a;
    if (name == "max") return a != a ? b : b > a || (a == b && std::signbit(a)) ? b : a;
    throw std::runtime_error(inst.text);
}

uint64_t real(const Instruction &inst, Type type, uint64_t x, uint64_t y, uint64_t z)
{
    bool flushes = inst.has("ftz");
    double a = to_real(x, type, flushes), b = to_real(y, type, flushes), c = to_real(z, type, flushes);
    if (inst.name == "setp")
        return compare(inst.modifiers[0], a, b);
    Rounding rounding(inst);
    return from_real(type.bits == 32 ? real_result<float>(inst, a, b, c) : real_result(inst, a, b, c), type, flushes);
}

uint64_t permute(uint64_t bytes, uint64_t selectors)
{
    uint64_t result = 0;
    for (int n = 0; n < 4; n++, selectors >>= 4) {
        int8_t byte = bytes >> 8 * (selectors & 7);
        result |= uint64_t(uint8_t(selectors & 8 ? byte >> 7 : byte)) << 8 * n;
    }
    return result;
}

uint64_t integer(const Instruction &inst, const uint64_t *in, bool &carry)
{
    const std::string &name = inst.name;
    Type type = inst.type, plain{'u', type.bits};
    Wide a = widened(in[0], type), b = widened(in[1], type);
    unsigned shift = std::min<uint32_t>(in[1], type.bits);
    if (name == "add" || name == "addc" || name == "sub" || name == "subc") {
        Wide addend = widened(in[1], plain) + (name.size() == 4 && carry);
        Wide sum = widened(in[0], plain) + (name[0] == 'a' ? addend : -addend);
        carry = inst.has("cc") ? sum >> type.bits != 0 : carry;
        return sum;
    }
    if (name == "mul" || name == "mad")
        return Wide((unsigned __int128)a * b) >> (inst.has("hi") ? type.bits : 0);
    if (name == "setp") return compare(inst.modifiers[0], a, b);
    if (name == "and") return a & b;
    if (name == "or") return a | b;
    if (name == "xor") return a ^ b;
    if (name == "not") return ~a;
    if (name == "neg") return -a;
    if (name == "abs") return a < 0 ? -a : a;
    if (name == "min") return std::max(std::min(a, b), inst.has("relu") ? 0 : std::min(a, b));
    if (name == "max") return std::max({a, b, inst.has("relu") ? 0 : a});
    if (name == "div") return b ? a / b : -1;
    if (name == "rem") return b ? a % b : -1;
    if (name == "shl") return a << shift;
    if (name == "shr") return a >> shift;
    if (name == "popc") return std::popcount(uint64_t(a));
    if (name == "clz") return std::countl_zero(uint64_t(a)) - (64 - type.bits);
    if (name == "prmt") return permute(b << 32 | a, in[2]);
    if (name == "szext") return shift ? extend(a, {type.kind, shift}) : 0;
    if (name == "brev") {
        uint64_t result = 0;
        for (unsigned n = 0; n < type.bits; n++)
            result = result << 1 | (a >> n & 1);
        return result;
    }
    if (name == "shf") {
        unsigned count = inst.has("wrap") ? in[2] & 31 : std::min<uint32_t>(in[2], 32);
        return inst.has("l") ? (b << 32 | a) << count >> 32 : (b << 32 | a) >> count;
    }
    if (name == "bfe")
        return uint8_t(in[2]) ? extend(a >> shift, {type.kind, std::min<unsigned>(uint8_t(in[2]), 64)}) : 0;
    if (name == "bfi") {
        Wide field = ((Wide(1) << uint8_t(in[3])) - 1) << uint8_t(in[2]);
        return (b & ~field) | (a << uint8_t(in[2]) & field);
    }
    if (name == "dp4a") {
        uint64_t sum = in[2];
        for (int n = 0; n < 32; n += 8)
            sum += extend(in[0] >> n, {type.kind, 8}) * extend(in[1] >> n, {inst.source_type.kind, 8});
        return sum;
    }
    throw std::runtime_error(inst.text);
}

} // namespace

uint64_t compute(const Instruction &inst, const uint64_t *in, bool &carry)
{
    Type type = inst.type;
    if (inst.name == "mov" || inst.name == "cvta")
        return in[0];
    if (inst.name == "selp")
        return in[2] & 1 ? in[0] : in[1];
    if (inst.name == "cvt" && type.kind == 'h')
        return from_real(to_real(in[0], {'f', 32}, false), {'f', 16}, false) << 16 |
               from_real(to_real(in[1], {'f', 32}, false), {'f', 16}, false);
    if (inst.name == "cvt")
        return convert(inst, in[0]);
    if (type.kind == 'h')
        return real(inst, {'f', 16}, in[0], in[1], in[2]) |
               real(inst, {'f', 16}, in[0] >> 16, in[1] >> 16, in[2] >> 16) << 16;
    if (type.kind == 'f')
        return real(inst, type, in[0], in[1], in[2]);
    return integer(inst, in, carry) + (inst.name == "mad" ? in[2] : 0);
}

uint64_t combine(const Instruction &inst, uint64_t old, uint64_t value)
{
    bool carry = false;
    if (inst.has("exch"))
        return value;
    for (const char *name : {"add", "min", "max", "and", "or", "xor"})
        if (inst.has(name))
            return compute({.name = name, .type = inst.type}, std::array{old, value, 0ul}.data(), carry);
    throw std::runtime_error(inst.text);
}

} // namespace ptx
