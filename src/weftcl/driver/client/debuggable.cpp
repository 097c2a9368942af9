#include "client/debuggable.h"

#include <dlfcn.h>
#include <fcntl.h>

#include "client/files.h"
#include "support/sync.h"
#include "support/text.h"

namespace weftcl::client {
namespace {

/// The folder is under /tmp, where another user could have made it in order to swap the code.
bool make_private_folder(const std::string& folder) {
    struct stat status{};
    mkdir(folder.c_str(), S_IRWXU);
    return lstat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
           status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

/// A file that is there already stays, since a process may have it mapped.
bool write_file(const std::string& path, std::string_view content) {
    if (read_file(path) == content) return true;
    std::string draft = format("{}.{}.{}", path, getpid(), now_ns());
    Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU));
    bool is_written = write(file, content.data(), content.size()) == ssize_t(content.size()) &&
                      rename(draft.c_str(), path.c_str()) == 0;
    if (!is_written) unlink(draft.c_str());
    return is_written;
}

}  // namespace

void* open_for_debuggers(const protocol::Code& code) {
    const std::string& path = code.debug_path;
    std::string folder = path.substr(0, path.rfind('/'));
    bool is_written = make_private_folder(folder);
    for (const auto& [name, text] : code.sources)
        if (is_written && name.substr(0, name.rfind('/')) == folder && name.ends_with(".cl"))
            is_written = write_file(name, text);
    void* library =
        is_written && write_file(path, code.image) ? dlopen(path.c_str(), RTLD_NOW) : nullptr;
    if (!library)
        say(format("debuggers will not see {}, because it cannot be loaded from {}; set TMPDIR",
                   code.symbol, folder));
    return library;
}

}  // namespace weftcl::client
