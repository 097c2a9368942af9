// The part of PTX that LLVM writes, as data, and an interpreter for it.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

namespace ptx {

// `kind` is b, u, s or f as in PTX, or p for a predicate.
struct Type {
    char kind = 'b';
    unsigned bits = 0;
};

struct Operand {
    // The value is `number`, added to a register or to the start of some memory.
    enum Base { Nothing, Register, Special, Shared, Arena, Frame, Parameters } base = Nothing;
    unsigned index = 0;
    uint64_t number = 0;
    bool is_negated = false;
    std::vector<Operand> elements;
};

struct Function;

struct Instruction {
    std::string text, name;
    std::vector<std::string> modifiers;
    Type type, source_type;
    Operand guard{.number = 1};
    std::vector<Operand> operands;
    const Function *callee = nullptr;

    bool has(const char *modifier) const;
};

struct Slot {
    unsigned offset, size;
};

struct Function {
    std::vector<Slot> parameters;
    Slot result{};
    unsigned parameter_bytes = 0, frame_bytes = 0, registers = 0, most_threads = 1024;
    unsigned shared_bytes = 0, arena_limit = 48 * 1024;
    std::vector<Instruction> code;
    const struct Module *module = nullptr;
};

struct Module {
    // Throws the assembler's message.
    explicit Module(std::string text);

    std::map<std::string, Function> functions;
    std::deque<std::vector<__int128>> variables;
};

using Size = std::array<unsigned, 3>;

// What a kernel may touch, by the address at which the kernel sees it.
struct Region {
    char *data;
    size_t size;
};
using Memory = std::map<uint64_t, Region>;

struct Launch {
    const Function *kernel;
    Size blocks, threads;
    unsigned arena_bytes;
    std::vector<char> parameters;
};

// Gives 0, or CUDA's code for the fault.
int run(const Launch &launch, Memory memory);

// The result of an instruction that touches neither memory nor other threads.
uint64_t compute(const Instruction &instruction, const uint64_t *inputs, bool &carry);
uint64_t extend(uint64_t value, Type type);
uint64_t combine(const Instruction &instruction, uint64_t old, uint64_t value);

} // namespace ptx
