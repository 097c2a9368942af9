#include "profiling/spans.h"

#include <fcntl.h>
#include <unistd.h>

#include "client/wire.h"
#include "support/settings.h"

namespace weftcl::profiling {

void append(const std::string& path, std::string_view records) {
    if (records.empty()) return;
    // If these fail, the disk is full, or this process has outlived `weftcl run`.
    int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (file < 0) return;
    [[maybe_unused]] ssize_t written = ::write(file, records.data(), records.size());
    close(file);
}

void write(std::span<const protocol::Span> spans) {
    protocol::Encoder encoder;
    for (const protocol::Span& span : spans) encoder.write(span);
    append(settings().profile, encoder.take());
}

}  // namespace weftcl::profiling
