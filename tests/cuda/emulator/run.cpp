// Run a grid, a block at a time. A thread runs until it has to wait for others, so code that counts
// on a warp's threads to keep in step goes wrong here. Every access is checked.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <span>
#include <stdexcept>

#include "ptx.hpp"

namespace ptx {
namespace {

enum Fault { ILLEGAL_ADDRESS = 700, ILLEGAL_INSTRUCTION = 715, MISALIGNED = 716, LAUNCH_FAILED = 719 };
constexpr unsigned WARP = 32, TURN = 5000, CALL_BYTES = 1024;

struct Frame {
    const Function *function;
    const Instruction *next;
    std::vector<uint64_t> registers;
    char *memory;
};

struct Thread {
    enum { Runs, WaitsForWarp, WaitsForBlock, HasEnded } state = Runs;
    unsigned number;
    std::vector<Frame> frames;
    bool carry = false;

    const Instruction &current() const { return frames.back().next[-1]; }
};

// Bytes that start at a multiple of 128, and that are not zero.
struct Scratch {
    explicit Scratch(size_t size) : bytes(size + 128, 0x5A), size(size) {}
    char *data() { return bytes.data() + -uintptr_t(bytes.data()) % 128; }
    bool holds(uint64_t address) { return address - uint64_t(data()) < size; }

    std::vector<char> bytes;
    size_t size;
};

class Grid {
public:
    Grid(const Launch &launch, Memory given)
        : launch(launch), memory(std::move(given)), count(launch.threads[0] * launch.threads[1] * launch.threads[2]),
          arena_offset((launch.kernel->shared_bytes + 127) & ~127),
          stack_bytes((launch.kernel->frame_bytes + CALL_BYTES + 127) & ~127), parameters(launch.parameters.size()),
          shared(arena_offset + launch.arena_bytes), stacks(size_t(stack_bytes) * count)
    {
        std::ranges::copy(launch.parameters, parameters.data());
        for (Scratch *scratch : {&parameters, &shared, &stacks})
            memory[uint64_t(scratch->data())] = {scratch->data(), scratch->size};
        for (auto &words : launch.kernel->module->variables)
            memory[uint64_t(words.data())] = {(char *)words.data(), 16 * words.size()};
    }

    void run_block(Size which)
    {
        block = which;
        std::vector<Thread> threads(count);
        for (unsigned n = 0; n < count; n++) {
            threads[n].number = n;
            enter(threads[n], *launch.kernel, stacks.data() + size_t(n) * stack_bytes);
        }
        for (;;) {
            bool has_moved = false, is_over = true;
            for (unsigned first = 0; first < count; first += WARP)
                has_moved |= run_warp({threads.data() + first, std::min(WARP, count - first)});
            if (has_moved)
                continue;
            for (Thread &thread : threads) {
                if (thread.state == Thread::WaitsForWarp)
                    throw std::runtime_error("deadlock at " + thread.current().text);
                if (thread.state == Thread::WaitsForBlock)
                    thread.state = Thread::Runs, is_over = false;
            }
            if (is_over)
                return;
        }
    }

private:
    const Launch &launch;
    Memory memory;
    unsigned count, arena_offset, stack_bytes;
    Scratch parameters, shared, stacks;
    Size block{};

    static void enter(Thread &thread, const Function &function, char *memory)
    {
        thread.frames.push_back({&function, function.code.data(), std::vector<uint64_t>(function.registers), memory});
    }

    uint64_t special(const Thread &thread, unsigned index) const
    {
        auto [x, y, z] = launch.threads;
        Size id{thread.number % x, thread.number / x % y, thread.number / x / y};
        if (index < 12)
            return std::array{id, launch.threads, block, launch.blocks}[index / 3][index % 3];
        if (index < 14)
            return index == 12 ? thread.number % WARP : 1;
        return std::chrono::steady_clock::now().time_since_epoch().count();
    }

    uint64_t read(const Thread &thread, const Operand &operand)
    {
        const Frame &frame = thread.frames.back();
        switch (operand.base) {
        case Operand::Register: return (frame.registers[operand.index] ^ operand.is_negated) + operand.number;
        case Operand::Special: return special(thread, operand.index);
        case Operand::Shared: return uint64_t(shared.data()) + operand.number;
        case Operand::Arena: return uint64_t(shared.data()) + arena_offset + operand.number;
        case Operand::Frame: return uint64_t(frame.memory) + operand.number;
        case Operand::Parameters: return uint64_t(parameters.data()) + operand.number;
        default: return operand.number;
        }
    }

    static void write(Thread &thread, const Operand &operand, uint64_t value)
    {
        thread.frames.back().registers[operand.index] = value;
    }

    char *locate(uint64_t address, unsigned size)
    {
        auto after = memory.upper_bound(address);
        if (after == memory.begin() || address - (--after)->first + size > after->second.size)
            throw ILLEGAL_ADDRESS;
        if (address % size)
            throw MISALIGNED;
        return after->second.data + (address - after->first);
    }

    void move(Thread &thread, const Instruction &inst)
    {
        bool loads = inst.name[0] == 'l';
        const Operand &values = inst.operands[!loads];
        auto elements = values.elements.empty() ? std::span(&values, 1) : std::span(values.elements);
        unsigned size = inst.type.bits / 8;
        char *place = locate(read(thread, inst.operands[loads]), size * elements.size());
        for (const Operand &element : elements) {
            uint64_t value = loads ? 0 : read(thread, element);
            if (loads)
                memcpy(&value, place, size), write(thread, element, extend(value, inst.type));
            else
                memcpy(place, &value, size);
            place += size;
        }
    }

    void update(Thread &thread, const Instruction &inst)
    {
        static std::mutex among_grids;
        std::lock_guard lock(among_grids);
        const Operand *operands = inst.operands.data() + (inst.name == "atom");
        uint64_t old = 0, value = extend(read(thread, operands[1]), {'u', inst.type.bits});
        char *place = locate(read(thread, operands[0]), inst.type.bits / 8);
        memcpy(&old, place, inst.type.bits / 8);
        value = !inst.has("cas") ? combine(inst, old, value) : old == value ? read(thread, operands[2]) : old;
        memcpy(place, &value, inst.type.bits / 8);
        if (inst.name == "atom")
            write(thread, inst.operands[0], old);
    }

    void repack(Thread &thread, const Instruction &inst)
    {
        const Operand &to = inst.operands[0], &from = inst.operands[1];
        unsigned bits = inst.type.bits / (to.elements.size() + from.elements.size());
        uint64_t whole = from.elements.empty() ? read(thread, from) : 0;
        for (unsigned n = 0; n < from.elements.size(); n++)
            whole |= extend(read(thread, from.elements[n]), {'u', bits}) << n * bits;
        for (unsigned n = 0; n < to.elements.size(); n++)
            write(thread, to.elements[n], whole >> n * bits);
        if (to.elements.empty())
            write(thread, to, whole);
    }

    void call(Thread &thread, const Instruction &inst)
    {
        const Frame &caller = thread.frames.back();
        char *frame = caller.memory + ((caller.function->frame_bytes + 15) & ~15);
        for (unsigned n = 0; n < inst.callee->parameters.size(); n++) {
            Slot slot = inst.callee->parameters[n];
            memcpy(frame + slot.offset, (char *)read(thread, inst.operands[1].elements[n]), slot.size);
        }
        enter(thread, *inst.callee, frame);
    }

    void leave(Thread &thread)
    {
        if (thread.frames.size() == 1) {
            thread.state = Thread::HasEnded;
            return;
        }
        Slot slot = thread.frames.back().function->result;
        const char *result = thread.frames.back().memory + slot.offset;
        thread.frames.pop_back();
        for (const Operand &to : thread.current().operands[0].elements)
            memcpy((char *)read(thread, to), result, slot.size);
    }

    void step(Thread &thread)
    {
        Frame &frame = thread.frames.back();
        const Instruction &inst = *frame.next++;
        const std::string &name = inst.name;
        if (!(read(thread, inst.guard) & 1))
            return;
        if (name == "bra") {
            frame.next = &frame.function->code[inst.operands[0].number];
        } else if (name == "ld" || name == "st") {
            move(thread, inst);
        } else if (name == "atom" || name == "red") {
            update(thread, inst);
        } else if (name == "call") {
            call(thread, inst);
        } else if (name == "ret") {
            leave(thread);
        } else if (name == "exit") {
            thread.state = Thread::HasEnded;
        } else if (name == "trap") {
            throw LAUNCH_FAILED;
        } else if (name == "shfl" || name == "vote" || name == "activemask" || inst.has("warp")) {
            thread.state = Thread::WaitsForWarp;
        } else if (name == "bar" || name == "barrier") {
            thread.state = Thread::WaitsForBlock;
        } else if (name == "isspacep") {
            uint64_t address = read(thread, inst.operands[1]);
            const char *space = shared.holds(address) ? "shared" : stacks.holds(address) ? "local" : "global";
            write(thread, inst.operands[0], inst.has(space));
        } else if (name == "mov" && inst.operands[0].elements.size() + inst.operands[1].elements.size()) {
            repack(thread, inst);
        } else if (name != "fence" && name != "membar" && name != "griddepcontrol" && name != "prefetch") {
            uint64_t inputs[4] = {};
            for (unsigned n = 1; n < inst.operands.size(); n++)
                inputs[n - 1] = read(thread, inst.operands[n]);
            write(thread, inst.operands.at(0), compute(inst, inputs, thread.carry));
        }
    }

    bool run_warp(std::span<Thread> warp)
    {
        bool has_moved = false;
        for (Thread &thread : warp)
            for (unsigned n = 0; n < TURN && thread.state == Thread::Runs; n++)
                step(thread), has_moved = true;
        for (Thread &thread : warp)
            has_moved |= thread.state == Thread::WaitsForWarp && exchange(warp, thread);
        return has_moved;
    }

    // Carry out the instruction that `leader` waits at, if all of its members have come.
    bool exchange(std::span<Thread> warp, Thread &leader)
    {
        const Instruction &first = leader.current();
        uint32_t living = 0, here = 0, alike = 0;
        for (unsigned lane = 0; lane < warp.size(); lane++) {
            bool waits = warp[lane].state == Thread::WaitsForWarp;
            living |= uint32_t(warp[lane].state != Thread::HasEnded) << lane;
            here |= uint32_t(waits && &warp[lane].current() == &first) << lane;
            bool is_alike = waits && warp[lane].current().text == first.text;
            if (is_alike && first.name != "activemask")
                is_alike = read(warp[lane], warp[lane].current().operands.back()) == read(leader, first.operands.back());
            alike |= uint32_t(is_alike) << lane;
        }
        uint32_t members = first.name == "activemask" ? here : read(leader, first.operands.back()) & living;
        if (members & ~alike)
            return false;
        uint64_t values[WARP] = {};
        uint32_t votes = 0;
        for (unsigned lane = 0; lane < warp.size() && first.operands.size() > 1; lane++)
            if (members >> lane & 1) {
                values[lane] = read(warp[lane], warp[lane].current().operands[1]);
                votes |= (values[lane] & 1) << lane;
            }
        for (unsigned lane = 0; lane < warp.size(); lane++) {
            if (!(members >> lane & 1))
                continue;
            const Instruction &inst = warp[lane].current();
            warp[lane].state = Thread::Runs;
            uint64_t result = inst.name == "shfl"  ? values[source_lane(warp[lane], lane)]
                              : inst.has("ballot") ? votes
                              : inst.has("any")    ? votes != 0
                              : inst.has("all")    ? votes == members
                                                   : members;
            if (!inst.has("warp"))
                write(warp[lane], inst.operands[0], result);
        }
        return true;
    }

    unsigned source_lane(const Thread &thread, unsigned lane)
    {
        const Instruction &inst = thread.current();
        unsigned given = read(thread, inst.operands[2]) % WARP;
        unsigned source = inst.has("idx") ? given : inst.has("bfly") ? lane ^ given : inst.has("up") ? lane - given : lane + given;
        return source < WARP ? source : lane;
    }
};

} // namespace

int run(const Launch &launch, Memory memory)
try {
    Grid grid(launch, std::move(memory));
    for (unsigned z = 0; z < launch.blocks[2]; z++)
        for (unsigned y = 0; y < launch.blocks[1]; y++)
            for (unsigned x = 0; x < launch.blocks[0]; x++)
                grid.run_block({x, y, z});
    return 0;
} catch (Fault fault) {
    return fault;
} catch (const std::exception &error) {
    fprintf(stderr, "the emulator cannot go on: %s\n", error.what());
    return ILLEGAL_INSTRUCTION;
}

} // namespace ptx
