// The WEFTCL_ environment variables. This is their one reader, for the service too.
//
// They are read once, at first use. A value that is not allowed is named on standard error, and
// the default holds. docs/commands.md says what each means.
#pragma once

#include "support/basics.h"

namespace weftcl {

/// A string is empty if its variable is not set. Paths are absolute.
struct Settings {
    /// "errors"
    std::string log;
    /// "1" or "races"
    std::string check;
    std::string check_ignore;
    /// The file in which `weftcl run` gathers findings.
    std::string check_log;
    /// "0" or "always"
    std::string specialize;
    bool remarks = false, as_gpu = false;
    /// The program was started by `weftcl run`, so its user is watching.
    bool is_under_run = false;
    /// These two are 0 unless they are forced.
    uint64_t threads = 0, width = 0;
    uint64_t cache_mib = 1024, build_seconds = 600;
    std::string cache_dir;
    std::vector<std::string> shared_caches;
    std::string profile, dump, python, cpu, zig;
};

const Settings& settings();

/// Empty if the folder has been deleted.
std::string working_folder();

}  // namespace weftcl
