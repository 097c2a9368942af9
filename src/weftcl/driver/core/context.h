// Contexts.
#pragma once

#include "core/device.h"
#include "core/device_addresses.h"
#include "core/open_streams.h"
#include "core/shared_memory.h"

namespace weftcl {

/// A list of properties as the program gave it, with its closing 0. Empty if it gave none.
using Properties = std::vector<cl_properties>;

class Context final : public Object {
public:
    using Handle = cl_context;
    static constexpr ObjectKind KIND{2, "context", CL_INVALID_CONTEXT};

    Context(Devices devices, Properties properties, ContextNotify notify, void* user_data);
    ~Context() override;

    Context* owning_context() override { return this; }
    /// Tells the program's callback, if it has one.
    void report_error(const std::string& sentence) const;

    bool has_images() const;
    bool has_svm() const;
    void require_device(const Device& device) const;
    void require_images() const;
    void require_svm() const;
    /// `owner` is the context of the object that `noun` names.
    void require_own(const Ref<Context>& owner, const char* noun) const {
        if (owner != this) fail(CL_INVALID_CONTEXT, "the {} belongs to another context", noun);
    }

    /// Gives a new storage its first contents.
    void copy_now(Copy copy) const { devices[0]->processor->copy_now(std::move(copy)); }

    const Devices devices;
    const Properties properties;
    const uint64_t max_allocation_bytes;
    SharedMemory shared;
    DeviceAddresses addressed;
    OpenStreams streams;
    Destructors<cl_context> destructors;

private:
    const ContextNotify notify_;
    void* const user_data_;
};

/// The base of the objects that belong to a context.
class InContext : public Object {
public:
    explicit InContext(Ref<Context> context) : context(std::move(context)) {}
    Context* owning_context() final { return context.get(); }

    const Ref<Context> context;
};

}  // namespace weftcl
