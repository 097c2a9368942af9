// The memory in which one run of checked code leaves what it finds. protocol/checks.py has its
// form.
#pragma once

#include "devices/storage.h"
#include "generated/messages.h"
#include "support/sync.h"

namespace weftcl::checking {

class Ledger : public Counted {
public:
    /// `shared` has the SVM allocations that a pointer from memory may lead into, by address.
    Ledger(protocol::Scene scene, uint64_t site_count, std::span<const Ref<Storage>> shared);

    std::span<std::byte> bytes() { return std::as_writable_bytes(std::span(words_)); }
    /// Says where the kernel will find `bytes`, which hold a pointer into themselves.
    void move_to(uint64_t address);

    /// Until it is closed, the ledger is read once a second and at the exit, because a faulty
    /// kernel may never end: one that looks for a sentinel past its buffer reads zeros.
    void open();
    void close();
    /// Reports what is new. The kernel may still be running.
    void read();

private:
    const protocol::Scene scene_;
    std::vector<uint64_t> words_;
    Mutex mutex_;
    /// For each site, how many of its failures have been reported.
    std::vector<uint64_t> reported_;
};

}  // namespace weftcl::checking
