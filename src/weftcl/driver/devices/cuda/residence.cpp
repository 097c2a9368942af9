#include "devices/cuda/residence.h"

#include "devices/cuda/transfers.h"

namespace weftcl::cuda {
namespace {

/// Smaller allocations share their pages with other memory.
constexpr uint64_t SMALLEST_PINNED = 128 << 10;
constexpr unsigned PINNED_FOR_ALL_GPUS = 1;

/// A bit for the host, and then one for each GPU. None is set for bytes that are undefined.
using Holders = uint64_t;
constexpr Holders HOST = 1;

Holders bit_of(const Card* card) { return card ? Holders(2) << card->index : HOST; }

struct Access {
    bool reads, writes;
};

class Copies final : public Residence {
public:
    explicit Copies(Storage& whole) : whole_(whole) {
        bool is_filled = !whole.flags || whole.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        runs_.push_back({0, is_filled ? HOST : 0});
    }

    ~Copies() override {
        if (pinned_by_) pinned_by_->context.attempt(cu::unpin, static_cast<void*>(whole_.address));
        for (OnCard& copy : copies_)
            if (copy.block.chunk) copy.card->pool.give_back(std::move(copy.block), copy.lanes);
    }

    /// The block has no chunk, since it is not the pool's.
    void adopt(Card& card, Address address) {
        Lock lock(mutex_);
        copies_.push_back({&card, {.address = address, .size = whole_.size}, {}});
        runs_[0].holders = bit_of(&card);
    }

    Address address_on(Card& card, bool must_be_idle) {
        Lock lock(mutex_);
        return copy_on(card, must_be_idle).block.address;
    }

    bool is_on(const Card& card) {
        Lock lock(mutex_);
        return std::any_of(copies_.begin(), copies_.end(),
                           [&](const OnCard& copy) { return copy.card == &card; });
    }

    void pin(Card& card) {
        Lock lock(mutex_);
        void* start = whole_.address;
        if (!pinned_by_ && !card.context.attempt(cu::pin, start, whole_.size, PINNED_FOR_ALL_GPUS))
            pinned_by_ = &card;
    }

    void claim(Claimant who, uint64_t start, uint64_t end, Access access) {
        if (who.lane && (access.writes ? writer_ : reader_).load() == who.lane) return;
        Lock lock(mutex_);
        if (who.card) admit(copy_on(*who.card), *who.lane);
        Holders mine = bit_of(who.card);
        if (runs_.size() == 1 && !runs_[0].holders) runs_[0].holders = mine;
        if (access.reads) fetch(who.card, start, end);
        if (access.writes) assign(start, end, mine);
        auto has_it = [&](Run run) { return run.holders & mine; };
        reader_ = std::all_of(runs_.begin(), runs_.end(), has_it) ? who.lane : nullptr;
        writer_ = runs_.size() == 1 && runs_[0].holders == mine ? who.lane : nullptr;
    }

private:
    struct OnCard {
        Card* card;
        Block block;
        SmallVector<Lane*, 2> lanes;
    };
    /// It ends where the next one starts.
    struct Run {
        uint64_t start;
        Holders holders;
    };

    OnCard& copy_on(Card& card, bool must_be_idle = false) {
        for (OnCard& copy : copies_)
            if (copy.card == &card) return copy;
        copies_.push_back({&card, card.pool.take(whole_.size, must_be_idle), {}});
        return copies_[copies_.size() - 1];
    }

    static void admit(OnCard& copy, Lane& lane) {
        if (contains(copy.lanes, &lane)) return;
        copy.block.prepare(lane);
        copy.lanes.push_back(&lane);
    }

    Run* run_at(uint64_t offset) {
        auto is_before = [&](Run run) { return run.start <= offset; };
        return std::partition_point(runs_.begin(), runs_.end(), is_before) - 1;
    }

    void fetch(Card* to, uint64_t start, uint64_t end) {
        for (uint64_t stop = 0; start < end; start = stop) {
            Run* run = run_at(start);
            Holders holders = run->holders;
            stop = run + 1 == runs_.end() ? end : std::min(end, run[1].start);
            if (holders & bit_of(to)) continue;
            auto holds = [&](const OnCard& copy) { return holders & bit_of(copy.card); };
            if (!(holders & HOST))
                move(*std::find_if(copies_.begin(), copies_.end(), holds), start, stop, true);
            if (to) move(copy_on(*to), start, stop, false);
            assign(start, stop, holders | HOST | bit_of(to));
        }
    }

    void move(OnCard& copy, uint64_t start, uint64_t end, bool to_host) {
        SideLane side(*copy.card);
        copy.block.prepare(*side);
        Rectangle here{reinterpret_cast<Address>(whole_.address) + start};
        Rectangle there{copy.block.address + start};
        copy_and_wait(*copy.card, *side, to_host ? here : there, to_host ? there : here,
                      {end - start, 1, 1});
    }

    void assign(uint64_t start, uint64_t end, Holders holders) {
        SmallVector<Run, 1> runs;
        auto append = [&](Run run) {
            if (runs.empty() || runs[runs.size() - 1].holders != run.holders) runs.push_back(run);
        };
        for (Run run : runs_)
            if (run.start < start) append(run);
        append({start, holders});
        if (end < whole_.size) append({end, run_at(end)->holders});
        for (Run run : runs_)
            if (run.start > end) append(run);
        runs_ = std::move(runs);
    }

    Storage& whole_;
    /// The lanes that may read all the bytes, and write them, with no further claim.
    std::atomic<Lane*> reader_{nullptr}, writer_{nullptr};
    Mutex mutex_;
    SmallVector<OnCard, 1> copies_;
    SmallVector<Run, 1> runs_;
    Card* pinned_by_ = nullptr;
};

Copies& copies_of(Storage& storage) {
    Storage& whole = storage.whole();
    Residence* found = whole.residence.load();
    if (!found) {
        auto made = std::make_unique<Copies>(whole);
        if (whole.residence.compare_exchange_strong(found, made.get())) found = made.release();
    }
    return static_cast<Copies&>(*found);
}

void claim_range(Claimant who, Storage& storage, uint64_t start, uint64_t size, Access access) {
    start += storage.offset;
    if (size && !storage.is_shared_virtual)
        copies_of(storage).claim(who, start, start + size, access);
}

void claim_all(Claimant who, Storage& storage, Access access) {
    claim_range(who, storage, 0, storage.size, access);
}

/// The gaps of a rectangle are claimed with it, so they are read even if it is written.
void claim_place(Claimant who, const Place& place, const Size& extent, bool writes) {
    if (!place.storage || !volume(extent)) return;
    auto [width, rows, slices] = extent;
    uint64_t span = (slices - 1) * place.slice_pitch + (rows - 1) * place.row_pitch + width;
    claim_range(who, *place.storage, place.start, span,
                {!writes || span != volume(extent), writes});
}

void claim_shared(Claimant who, const Share& share, Storage& part) {
    if (share.reason == LOAN_TO_CUDA) {
        claim_all(who, part, {true, true});
    } else if (share.reason == CL_COMMAND_UNMAP_MEM_OBJECT) {
        if (share.flags == CL_MAP_READ || part.is_shared_virtual) return;
        claim_all({}, part, {false, true});
        // A buffer that only serves as pinned memory never takes room on the GPU.
        if (who.card && copies_of(part).is_on(*who.card)) claim_all(who, part, {true, false});
    } else if (share.reason == CL_COMMAND_MIGRATE_MEM_OBJECTS) {
        bool discards = share.flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
        bool to_host = share.flags & CL_MIGRATE_MEM_OBJECT_HOST;
        claim_all(to_host ? Claimant{} : who, part, {!discards, discards});
    } else if (share.reason != CL_COMMAND_MAP_BUFFER ||
               share.flags != CL_MAP_WRITE_INVALIDATE_REGION) {
        claim_all({}, part, {true, false});
    }
}

}  // namespace

Address address_on(Card& card, Storage& storage, bool must_be_idle) {
    if (storage.is_shared_virtual) return reinterpret_cast<Address>(storage.address);
    return copies_of(storage).address_on(card, must_be_idle) + storage.offset;
}

void adopt(Card& card, Storage& storage, Address address) {
    if (&storage != &storage.whole() || storage.residence.load() || storage.is_shared_virtual)
        fail(CL_INVALID_MEM_OBJECT, "the buffer has been used, or lies in other memory");
    storage.has_public_address = true;  // Another buffer may have the same bytes.
    copies_of(storage).adopt(card, address);
}

void claim(Claimant who, const Command& command) {
    if (const auto* launch = std::get_if<Launch>(&command)) {
        for (const Ref<Storage>& storage : launch->storages)
            claim_all(who, *storage, {true, !(storage->flags & CL_MEM_READ_ONLY)});
    } else if (const auto* copy = std::get_if<Copy>(&command)) {
        claim_place(who, copy->from, copy->extent, false);
        claim_place(who, copy->to, copy->extent, true);
    } else if (const auto* fill = std::get_if<Fill>(&command)) {
        claim_place(who, fill->to, fill->extent, true);
    } else if (const auto* share = std::get_if<Share>(&command)) {
        for (const Ref<Storage>& part : share->parts) claim_shared(who, *share, *part);
    } else if (const auto* native = std::get_if<NativeKernel>(&command)) {
        for (const Ref<Storage>& storage : native->storages) claim_all(who, *storage, {true, true});
    }
}

void pin_for_map(Card& card, Storage& part) {
    Storage& whole = part.whole();
    bool pays = whole.flags & CL_MEM_ALLOC_HOST_PTR || 2 * part.size >= whole.size;
    bool is_ours = whole.size >= SMALLEST_PINNED && !(whole.flags & CL_MEM_USE_HOST_PTR);
    if (pays && is_ours && !whole.is_shared_virtual) copies_of(whole).pin(card);
}

}  // namespace weftcl::cuda
