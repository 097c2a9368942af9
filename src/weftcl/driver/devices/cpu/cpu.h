// The CPU as a processor. The host's scheduler runs its commands.
#pragma once

#include "devices/processor.h"

namespace weftcl::cpu {

Ref<Processor> whole();
/// A sub-device, whose commands use that many threads.
Ref<Processor> part(unsigned compute_units);

}  // namespace weftcl::cpu
