// The streams of a context's queues.
#pragma once

#include "devices/stream.h"
#include "support/sync.h"

namespace weftcl {

class OpenStreams : Pinned {
public:
    void add(Ref<Stream> stream);
    void remove(const Ref<Stream>& stream);
    /// A marker behind all that is in each stream now.
    std::vector<Ref<Completion>> mark_all();

private:
    Mutex mutex_;
    std::vector<Ref<Stream>> streams_;
};

}  // namespace weftcl
