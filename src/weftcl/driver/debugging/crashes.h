// Explains why a program under `weftcl run` has crashed, or has found no device.
#pragma once

#include "support/basics.h"

namespace weftcl::debugging {

/// From now on a fault in a kernel is named. The signal then goes to the program's own handler.
void explain_crashes();

/// While one lives, a fault of its thread is blamed on the host pointer of a read or a write.
class WatchedTransfer : Pinned {
public:
    WatchedTransfer();
    ~WatchedTransfer();
};

/// The program has asked for devices. If its last request was for a GPU and found none, then
/// `--as-gpu` is suggested when it ends. Loaders ask for GPUs too, but go on to other types.
void note_device_request(bool has_missed_gpu);

}  // namespace weftcl::debugging
