#include "devices/cuda/gpus.h"

#include "devices/cuda/processor.h"
#include "devices/cuda/residence.h"
#include "devices/cuda/transfers.h"
#include "support/settings.h"

namespace weftcl::cuda {
namespace {

// Our PTX is version 8.1, and its memory model needs compute capability 7.0.
constexpr int OLDEST_CUDA = 12010, OLDEST_MAJOR = 7;
constexpr Result STUB_LIBRARY = 34, NO_DEVICE = 100;

/// `weftcl doctor` looks for these lines.
void leave_out(const std::string& reason) {
    if (!settings().log.empty()) say("GPU left out: " + reason);
}

bool start_driver() {
    int version = 0;
    if (!load_library() || !find_function(cu::driver_version.name) ||
        cu::driver_version(&version) == STUB_LIBRARY)
        return false;
    if (version < OLDEST_CUDA) {
        leave_out(
            format("NVIDIA's driver is too old: it has CUDA {}.{}, and WeftCL needs 12.1"
                   " (driver 530)",
                   version / 1000, version % 1000 / 10));
        return false;
    }
    Result result = cu::init(0);
    if (result && result != NO_DEVICE)
        leave_out("NVIDIA's driver does not start: " + describe(result));
    return result == 0;
}

}  // namespace

std::vector<Ref<Processor>> find_gpus() {
    std::vector<Ref<Processor>> gpus;
    int count = 0;
    if (start_driver()) cu::device_count(&count);
    for (int ordinal = 0; ordinal < count && gpus.size() < MAX_GPUS; ordinal++) {
        char name[256] = "";
        int device = 0, major = 0, minor = 0;
        if (cu::device_at(&device, ordinal) || cu::device_name(name, sizeof name - 1, device) ||
            cu::device_attribute(&major, Attribute::MAJOR, device) ||
            cu::device_attribute(&minor, Attribute::MINOR, device))
            leave_out(format("NVIDIA's driver does not describe its GPU {}", ordinal));
        else if (major < OLDEST_MAJOR)
            leave_out(
                format("{} is not supported: it has compute capability {}.{}, and WeftCL"
                       " needs {}.0",
                       name, major, minor, OLDEST_MAJOR));
        else
            gpus.push_back(make<Gpu>(unsigned(gpus.size()), device, name, count == 1));
    }
    return gpus;
}

int ordinal_of(Processor& gpu) { return static_cast<Gpu&>(gpu).card().context.device; }

void place_at(Processor& gpu, Storage& storage, uint64_t address) {
    Card& card = static_cast<Gpu&>(gpu).card();
    if (is_pageable(card.context, address) || is_pageable(card.context, address + storage.size - 1))
        fail(CL_INVALID_VALUE, "the {} bytes at address are not CUDA's memory", storage.size);
    adopt(card, storage, address);
}

}  // namespace weftcl::cuda
