// A stored binary that this version of WeftCL wrote. docs/program-binaries.md has the format.
#pragma once

#include "client/channel.h"

namespace weftcl::client {

class Program : Pinned {
public:
    /// Null if the bytes are malformed or another version's, which are for the service to read.
    /// It leaves the checksum to `is_intact`, since bytes from the cache have had theirs checked.
    static std::shared_ptr<Program> open(protocol::Blob stored, const protocol::Target& target);
    static bool is_intact(std::string_view stored);

    Program(protocol::Blob stored, protocol::Target target);
    ~Program();

    /// The name by which the service and the cache know it.
    std::string checksum() const;
    bool is_for_gpu() const { return target.triple.starts_with("nvptx"); }

    const protocol::Blob stored;
    const protocol::Target target;
    protocol::Kind kind{};
    protocol::Description description;
    /// It was not in the cache, so its kernels will not be there either.
    bool is_fresh = false;
    Adoption adoption{stored};
};

}  // namespace weftcl::client
