// The socket to one run of the service.
#pragma once

#include <sys/types.h>

#include "client/framer.h"

namespace weftcl::client {

/// The program may close the descriptor, and open a file of its own under the same number. So each
/// use, and closing too, first makes sure that it still is the socket.
class Connection : Pinned {
public:
    /// Starts the service. Throws `Error`.
    Connection();
    ~Connection();

    /// These two give false once the service is out of reach.
    bool send(std::string_view message);
    /// Moves what has arrived into `input`, without waiting.
    bool receive();

    /// It may be polled, which does no harm to another's file.
    int descriptor() const { return descriptor_; }
    /// Says that the service has gone, and why, if that is known.
    std::string obituary() const;

    Framer input;

private:
    bool is_intact() const;

    std::string python_;
    int descriptor_ = -1;
    dev_t device_ = 0;
    ino_t inode_ = 0;
};

}  // namespace weftcl::client
