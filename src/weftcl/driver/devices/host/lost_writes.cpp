#include "devices/host/lost_writes.h"

#include "support/error.h"
#include "support/sync.h"

namespace weftcl::host {
namespace {

/// `Storage::queued_writes` has a count in its low half, and the fork generation in its high half.
constexpr uint64_t WRITE_COUNT = 0xFFFF'FFFF;

uint64_t no_writes() { return uint64_t(fork_generation()) << 32; }
bool is_from_this_process(uint64_t writes) { return (writes & ~WRITE_COUNT) == no_writes(); }

enum class Use { READS, WRITES, OVERWRITES };

Use use_by_writing(Storage& storage, uint64_t bytes) {
    return bytes == storage.whole().size - storage.whole().padding ? Use::OVERWRITES : Use::WRITES;
}

Use use_by_mapping(Storage& storage, uint64_t bytes, cl_bitfield flags) {
    return flags & CL_MAP_WRITE_INVALIDATE_REGION ? use_by_writing(storage, bytes) : Use::READS;
}

/// Calls `visit` with each allocation that the command uses. What it reads comes first.
template <class Visit> void for_each_use(const Command& command, Visit visit) {
    auto written = [&](const Place& to, const Size& extent) {
        if (to.storage) visit(to.storage->whole(), use_by_writing(*to.storage, volume(extent)));
    };
    auto reached = [&](const auto& storages) {
        for (const Ref<Storage>& storage : storages)
            visit(storage->whole(), storage->flags & CL_MEM_READ_ONLY ? Use::READS : Use::WRITES);
    };
    if (const auto* launch = std::get_if<Launch>(&command)) {
        reached(launch->storages);
    } else if (const auto* native = std::get_if<NativeKernel>(&command)) {
        reached(native->storages);
    } else if (const auto* copy = std::get_if<Copy>(&command)) {
        if (copy->from.storage) visit(copy->from.storage->whole(), Use::READS);
        written(copy->to, copy->extent);
    } else if (const auto* fill = std::get_if<Fill>(&command)) {
        written(fill->to, fill->extent);
    } else if (const auto* map = std::get_if<Share>(&command)) {
        if (map->reason != CL_COMMAND_MAP_BUFFER && map->reason != CL_COMMAND_MAP_IMAGE) return;
        for (const Ref<Storage>& part : map->parts)
            visit(part->whole(), use_by_mapping(*part, part->size, map->flags));
    }
}

void refuse_if_lost(Storage& storage, Use use) {
    uint64_t writes = storage.queued_writes;
    if (!(writes & WRITE_COUNT) || is_from_this_process(writes)) return;
    if (use != Use::OVERWRITES)
        fail(
            CL_OUT_OF_RESOURCES,
            "a memory object lost its contents, because the process forked while a command that "
            "could write it was queued; call clFinish before the fork, or write or fill all of it");
    storage.queued_writes.compare_exchange_strong(writes, no_writes());
}

}  // namespace

void refuse_lost_memory(const Command& command) {
    if (is_forked_child()) for_each_use(command, refuse_if_lost);
}

void refuse_lost_map(Storage& shared, uint64_t bytes, cl_bitfield flags) {
    if (is_forked_child()) refuse_if_lost(shared.whole(), use_by_mapping(shared, bytes, flags));
}

void begin_writes(const Command& command) {
    for_each_use(command, [](Storage& storage, Use use) {
        if (use == Use::READS) return;
        if (uint64_t writes = storage.queued_writes; !is_from_this_process(writes))
            storage.queued_writes.compare_exchange_strong(writes, no_writes());
        storage.queued_writes++;
    });
}

void end_writes(const Command& command) {
    for_each_use(command, [](Storage& storage, Use use) {
        if (use != Use::READS) storage.queued_writes--;
    });
}

}  // namespace weftcl::host
