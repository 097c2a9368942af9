#include "devices/cuda/staging.h"

#include "support/machine.h"
#include "support/threads.h"

namespace weftcl::cuda {
namespace {

constexpr unsigned MOST_THREADS = 6;

/// Borrowed pinned memory. It goes back once the lane has passed the work so far.
class Staging : Pinned {
public:
    Staging(Card& card, Lane& lane) : data(card.borrow_staging()), card_(card), lane_(lane) {}
    ~Staging() {
        lane_.then(ticket, false, [&card = card_, data = data](cl_int) { card.give_back(data); });
    }

    Address address() const { return reinterpret_cast<Address>(data); }

    std::byte* const data;
    Ticket ticket = 0;

private:
    Card& card_;
    Lane& lane_;
};

/// Each thread takes pieces in turn, and copies one on the host while the bus moves its other.
class ParallelCopy final : public Counted {
public:
    ParallelCopy(Card& card, Address to, Address from, uint64_t size, bool reads)
        : card_(card), to_(to), from_(from), size_(size), reads_(reads) {}

    void help() {
        {
            Lock lock(mutex_);
            helpers_++;
        }
        std::optional<Error> failure;
        try {
            if (next_.load() < size_) move_pieces();
        } catch (...) {
            failure = current_error();
        }
        Lock lock(mutex_);
        if (failure) failure_ = failure;
        helpers_--;
        has_changed_.notify_all();
    }

    void finish() {
        Lock lock(mutex_);
        next_ = size_;
        while (helpers_) has_changed_.wait(mutex_);
        if (failure_) throw *failure_;
    }

private:
    struct Piece {
        uint64_t start = 0, size = 0;
    };

    void move_pieces() {
        SideLane lane(card_);
        Staging buffers[2]{{card_, *lane}, {card_, *lane}};
        Piece pieces[2];
        for (size_t turn = 0; turn < 2 || pieces[0].size || pieces[1].size; turn++) {
            Staging& buffer = buffers[turn % 2];
            Piece& piece = pieces[turn % 2];
            if (lane->wait_for(buffer.ticket) < 0) lane->drain();
            if (reads_) std::memcpy(bytes_at(to_ + piece.start), buffer.data, piece.size);
            uint64_t start = std::min(next_.fetch_add(STAGING_BYTES), size_);
            piece = {start, std::min(STAGING_BYTES, size_ - start)};
            if (!piece.size) continue;
            if (!reads_) std::memcpy(buffer.data, bytes_at(from_ + start), piece.size);
            card_.context.call(cu::copy, reads_ ? buffer.address() : to_ + start,
                               reads_ ? from_ + start : buffer.address(), piece.size, lane->handle);
            buffer.ticket = lane->advance();
            lane->fence();
        }
    }

    static std::byte* bytes_at(Address address) { return reinterpret_cast<std::byte*>(address); }

    Card& card_;
    const Address to_, from_;
    const uint64_t size_;
    const bool reads_;
    std::atomic<uint64_t> next_{0};

    Mutex mutex_;
    Condition has_changed_;
    unsigned helpers_ = 0;
    std::optional<Error> failure_;
};

}  // namespace

void copy_in_parallel(Card& card, Address to, Address from, uint64_t size, bool reads) {
    static const unsigned cores = usable_cores();
    auto copy = make<ParallelCopy>(card, to, from, size, reads);
    uint64_t threads = std::min<uint64_t>({cores, MOST_THREADS, size / (4 * STAGING_BYTES)});
    for (uint64_t n = 1; n < threads; n++) start_thread("weftcl-copy", [copy] { copy->help(); });
    copy->help();
    copy->finish();
}

bool read_soon(Card& card, Lane& lane, std::byte* to, Address from, uint64_t size,
               uint64_t patience_ns) {
    Staging buffer(card, lane);
    card.context.call(cu::copy, buffer.address(), from, size, lane.handle);
    buffer.ticket = lane.advance();
    if (lane.wait_for(buffer.ticket, patience_ns) != CL_COMPLETE) return false;
    std::memcpy(to, buffer.data, size);
    return true;
}

}  // namespace weftcl::cuda
