// What Linux and the processor say about the CPU.
#pragma once

#include "devices/processor.h"

namespace weftcl::cpu {

std::string model_name();
const Facts& whole_facts();

}  // namespace weftcl::cpu
