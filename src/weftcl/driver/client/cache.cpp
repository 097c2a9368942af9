#include "client/cache.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <ctime>

#include "client/files.h"
#include "generated/layouts.h"
#include "support/settings.h"
#include "support/text.h"

namespace weftcl::client::cache {
namespace {

using protocol::messages::CACHE_LAYOUT;
using protocol::messages::CACHE_SUFFIX;

/// Eviction goes by the time of last change, which a reader renews once it is this old.
constexpr time_t FRESH_SECONDS = 600;

std::string own_folder() {
    if (!settings().cache_dir.empty()) return settings().cache_dir;
    for (auto [name, below] : {std::pair{"XDG_CACHE_HOME", ""}, {"HOME", "/.cache"}})
        if (const char* base = std::getenv(name); base && base[0] == '/')
            return format("{}{}/weftcl", base, below);
    return "";
}

std::vector<protocol::Blob> find_folders() {
    std::vector<protocol::Blob> found(1);
    if (std::string own = own_folder(); settings().cache_mib && !own.empty())
        found[0] = format("{}/{}", own, CACHE_LAYOUT);
    for (const std::string& shared : settings().shared_caches)
        found.emplace_back(format("{}/{}", shared, CACHE_LAYOUT));
    return found;
}

/// Entries are code. Whoever names a shared cache has chosen to trust its owner.
bool is_trusted(const struct stat& status, bool is_shared) {
    if (is_shared) return !(status.st_mode & S_IWOTH);
    bool is_ours = status.st_uid == geteuid() || status.st_uid == 0;
    return is_ours && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

std::string path_of(const protocol::Blob& folder, std::string_view key) {
    return format("{}/{}{}", folder, hexadecimal(key), CACHE_SUFFIX);
}

}  // namespace

const std::vector<protocol::Blob>& folders() {
    static Immortal<std::vector<protocol::Blob>> found(find_folders());
    return *found;
}

std::optional<std::string> read_encoded(std::string_view key) {
    for (const protocol::Blob& folder : folders()) {
        if (folder.empty()) continue;
        bool is_shared = &folder != &folders()[0], is_stale = false;
        std::string path = path_of(folder, key);
        std::optional<std::string> content = read_file(path, [&](const struct stat& status) {
            is_stale = std::time(nullptr) - status.st_mtime > FRESH_SECONDS;
            return is_trusted(status, is_shared);
        });
        if (!content || content->size() < DIGEST_BYTES) continue;
        std::string_view encoded(content->data(), content->size() - DIGEST_BYTES);
        if (!content->ends_with(digest({key, encoded}))) continue;
        if (is_stale && !is_shared) utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
        content->resize(encoded.size());
        return content;
    }
    return std::nullopt;
}

void replace(std::string_view key, std::string encoded) {
    const protocol::Blob& folder = folders()[0];
    encoded += digest({key, encoded});
    struct stat status{};
    if (stat(folder.c_str(), &status) != 0 || !is_trusted(status, false)) return;
    rlimit file_bytes{};  // A write past this limit would end the program.
    if (getrlimit(RLIMIT_FSIZE, &file_bytes) != 0 || file_bytes.rlim_cur < encoded.size()) return;

    std::string path = path_of(folder, key), temporary = format("{}.XXXXXX{}", path, CACHE_SUFFIX);
    Descriptor file(mkostemps(temporary.data(), std::string_view(CACHE_SUFFIX).size(), O_CLOEXEC));
    if (file < 0) return;
    bool is_whole = write(file, encoded.data(), encoded.size()) == ssize_t(encoded.size());
    if (!is_whole || rename(temporary.c_str(), path.c_str()) != 0) unlink(temporary.c_str());
}

}  // namespace weftcl::client::cache
