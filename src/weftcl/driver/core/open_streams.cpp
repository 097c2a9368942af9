#include "core/open_streams.h"

namespace weftcl {

void OpenStreams::add(Ref<Stream> stream) {
    Lock lock(mutex_);
    streams_.push_back(std::move(stream));
}

void OpenStreams::remove(const Ref<Stream>& stream) {
    Lock lock(mutex_);
    std::erase(streams_, stream);
}

std::vector<Ref<Completion>> OpenStreams::mark_all() {
    std::vector<Ref<Stream>> streams;
    {
        Lock lock(mutex_);
        streams = streams_;
    }
    std::vector<Ref<Completion>> markers;
    markers.reserve(streams.size());
    for (const Ref<Stream>& stream : streams)
        markers.push_back(stream->submit(Marker{}, {}, Interest::EVENT));
    return markers;
}

}  // namespace weftcl
