// Devices and sub-devices.
#pragma once

#include "core/object.h"
#include "devices/processor.h"

namespace weftcl {

class Device final : public Object {
public:
    using Handle = cl_device_id;
    static constexpr ObjectKind KIND{1, "device", CL_INVALID_DEVICE};

    /// Also the default device.
    static const Ref<Device>& cpu();
    static const std::vector<Ref<Device>>& gpus();

    explicit Device(Ref<Processor> processor, Ref<Device> parent = nullptr,
                    std::vector<cl_properties> partition = {})
        : processor(std::move(processor)),
          parent(std::move(parent)),
          partition(std::move(partition)) {}

    const Facts& facts() const { return processor->facts(); }
    const std::string& name() const { return processor->name; }
    bool has_images() const { return contains(facts().features->c_features, "__opencl_c_images"); }
    bool has_system_svm() const {
        return facts().svm_capabilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
    }
    /// Whether it is `whole`, or a part of that.
    bool is_within(const Device& whole) const {
        return this == &whole || (parent && parent->is_within(whole));
    }

    const Ref<Processor> processor;
    const Ref<Device> parent;
    /// The properties that made this part.
    const std::vector<cl_properties> partition;
};

using Devices = std::vector<Ref<Device>>;

}  // namespace weftcl
