#include "profiling/spans.h"

#include <fcntl.h>
#include <unistd.h>

#include "client/wire.h"
#include "support/settings.h"

namespace weftcl::profiling {

void write(std::span<const protocol::Span> spans) {
    if (spans.empty()) return;
    protocol::Encoder encoder;
    for (const protocol::Span& span : spans) encoder.write(span);
    std::string bytes = encoder.take();
    // If these fail, the disk is full, or this process has outlived `weftcl run`.
    int file = open(settings().profile.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0) return;
    [[maybe_unused]] ssize_t written = ::write(file, bytes.data(), bytes.size());
    close(file);
}

}  // namespace weftcl::profiling
