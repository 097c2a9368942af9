// Last words for a program under `weftcl run` that ends badly.
#pragma once

namespace weftcl::debugging {

/// From now on a fault in a kernel is named. The signal then goes on to whoever had it before.
void explain_crashes();

/// The program has asked for devices. If its last request was for a GPU and found none, then
/// `--as-gpu` is suggested when it ends. Loaders ask for GPUs too, but go on to other types.
void note_device_request(bool has_missed_gpu);

}  // namespace weftcl::debugging
