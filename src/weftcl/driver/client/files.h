// Plain files, read whole.
#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include "support/basics.h"

namespace weftcl::client {

/// Closes a descriptor when the scope ends. The driver keeps none but the service's for longer.
class Descriptor : Pinned {
public:
    explicit Descriptor(int number) : number_(number) {}
    ~Descriptor() {
        if (number_ >= 0) close(number_);
    }
    operator int() const { return number_; }

private:
    int number_;
};

/// Nothing, unless `path` names a plain file that can be read and whose status is accepted.
std::optional<std::string> read_file(const std::string& path,
                                     const std::function<bool(const struct stat&)>& accept = {});

}  // namespace weftcl::client
