#include "checking/buffer_state.h"

#include "core/instruments.h"
#include "support/sync.h"

namespace weftcl::checking {
namespace {

struct Map {
    uint64_t offset, size;
    cl_bitfield flags;

    bool operator==(const Map&) const = default;
};

struct State {
    bool is_written;
    /// It is made when the first part of the buffer is written, or a kernel gets the buffer.
    std::shared_ptr<WrittenRecord> record;
    std::vector<Map> maps;
};

/// Guards every `State`.
Mutex mutex;

State& state_of(Storage& storage) {
    Storage& whole = storage.whole();
    if (!whole.checking_state) {
        bool has_contents = whole.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        has_contents |= storage.is_shared_virtual;
        whole.checking_state = std::make_shared<State>(State{has_contents});
    }
    return *static_cast<State*>(whole.checking_state.get());
}

WrittenRecord& make_record(State& state, Storage& storage) {
    if (!state.record) state.record = std::make_shared<WrittenRecord>(storage.whole().size);
    return *state.record;
}

void mark(const Place& to, const Size& extent) {
    if (!to.storage || !volume(extent)) return;
    Lock lock(mutex);
    State& state = state_of(*to.storage);
    if (!state.record && extent[0] == to.storage->whole().size) state.is_written = true;
    if (state.is_written) return;
    std::byte* start = make_record(state, *to.storage).bytes.data() + to.storage->offset + to.start;
    for (uint64_t z = 0; z < extent[2]; z++)
        for (uint64_t y = 0; y < extent[1]; y++)
            std::memset(start + z * to.slice_pitch + y * to.row_pitch, 0xFF, extent[0]);
}

void note(const Share& share) {
    if (share.reason == LOAN_TO_CUDA) return count_as_written(*share.parts[0]);
    bool maps = share.reason == CL_COMMAND_MAP_BUFFER || share.reason == CL_COMMAND_MAP_IMAGE;
    if (!maps && share.reason != CL_COMMAND_UNMAP_MEM_OBJECT) return;
    for (const Ref<Storage>& part : share.parts) {
        if (maps) count_as_written(*part);
        Map map{part->offset, part->size, share.flags | CL_MAP_READ};
        Lock lock(mutex);
        std::vector<Map>& open = state_of(*part).maps;
        if (maps)
            open.push_back(map);
        else if (auto found = std::ranges::find(open, map); found != open.end())
            open.erase(found);
    }
}

class WatchedStream final : public Stream {
public:
    explicit WatchedStream(Ref<Stream> inner) : inner_(std::move(inner)) {}

    Ref<Completion> submit(Command&& command, Waits waits, Interest interest) override {
        if (const auto* copy = std::get_if<Copy>(&command)) mark(copy->to, copy->extent);
        if (const auto* fill = std::get_if<Fill>(&command)) mark(fill->to, fill->extent);
        if (const auto* share = std::get_if<Share>(&command)) note(*share);
        if (const auto* native = std::get_if<NativeKernel>(&command))
            for (const Ref<Storage>& storage : native->storages) count_as_written(*storage);
        return inner_->submit(std::move(command), waits, interest);
    }

    cl_int finish() override { return inner_->finish(); }

private:
    const Ref<Stream> inner_;
};

}  // namespace

bool WrittenRecord::is_complete() {
    uint64_t first = first_unwritten;
    const void* gap = std::memchr(bytes.data() + first, 0, size - first);
    first_unwritten = gap ? static_cast<const std::byte*>(gap) - bytes.data() : size;
    return !gap;
}

std::shared_ptr<WrittenRecord> record_of(Storage& storage) {
    Lock lock(mutex);
    State& state = state_of(storage);
    if (!state.is_written && make_record(state, storage).is_complete()) {
        state.is_written = true;
        state.record = nullptr;
    }
    return state.record;
}

void count_as_written(Storage& storage) { mark({Ref(&storage)}, {storage.size, 1, 1}); }

cl_bitfield map_flags_of(Storage& storage) {
    Lock lock(mutex);
    cl_bitfield flags = 0;
    for (const Map& map : state_of(storage).maps)
        if (map.offset < storage.offset + storage.size && storage.offset < map.offset + map.size)
            flags |= map.flags;
    return flags;
}

Ref<Stream> wrap(Ref<Stream> inner) { return make<WatchedStream>(std::move(inner)); }

}  // namespace weftcl::checking
