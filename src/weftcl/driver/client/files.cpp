#include "client/files.h"

#include <fcntl.h>

namespace weftcl::client {

std::optional<std::string> read_file(const std::string& path,
                                     const std::function<bool(const struct stat&)>& accept) {
    Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    struct stat status{};
    if (file < 0 || fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    if (accept && !accept(status)) return std::nullopt;
    std::string content(status.st_size, '\0');
    for (size_t done = 0; done < content.size();) {
        ssize_t count = read(file, &content[done], content.size() - done);
        if (count > 0)
            done += count;
        else if (count == 0 || errno != EINTR)
            return std::nullopt;
    }
    return content;
}

}  // namespace weftcl::client
