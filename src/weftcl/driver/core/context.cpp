#include "core/context.h"

#include "client/binary.h"

namespace weftcl {
namespace {

uint64_t largest_allocation(const Devices& devices) {
    uint64_t largest = 0;
    for (const Ref<Device>& device : devices)
        largest = std::max(largest, device->facts().max_allocation_bytes);
    return largest;
}

}  // namespace

Context::Context(Devices devices, Properties properties, ContextNotify notify, void* user_data)
    : devices(std::move(devices)),
      properties(std::move(properties)),
      max_allocation_bytes(largest_allocation(this->devices)),
      notify_(notify),
      user_data_(user_data) {
    client::expect_builds();
    for (const Ref<Device>& device : this->devices) device->processor->wake();
}

Context::~Context() {
    if (auto call_all = destructors.take(handle_of(this))) call_all();
}

void Context::report_error(const std::string& sentence) const {
    if (notify_) call_program(notify_, sentence.c_str(), nullptr, 0, user_data_);
}

bool Context::has_images() const {
    return std::ranges::any_of(devices, [](const auto& device) { return device->has_images(); });
}

bool Context::has_svm() const {
    return std::ranges::any_of(devices,
                               [](const auto& device) { return device->facts().svm_capabilities; });
}

void Context::require_device(const Device& device) const {
    if (std::ranges::none_of(devices, [&](const auto& whole) { return device.is_within(*whole); }))
        fail(CL_INVALID_DEVICE, "{} is not in the context", device.name());
}

void Context::require_images() const {
    if (!has_images()) fail(CL_INVALID_OPERATION, "no device of the context has images");
}

void Context::require_svm() const {
    if (!has_svm()) fail(CL_INVALID_OPERATION, "no device of the context has SVM");
}

}  // namespace weftcl
