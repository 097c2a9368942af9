#include "devices/cpu/cpu.h"

#include "client/identity.h"
#include "devices/cpu/description.h"
#include "devices/host/grouping.h"
#include "devices/host/scheduler.h"
#include "devices/host/transfers.h"
#include "support/error.h"

namespace weftcl::cpu {
namespace {

/// A larger first copy is shared among the threads.
constexpr uint64_t SHORT_COPY_BYTES = 512 << 10;

class Cpu : public Processor {
public:
    Cpu() : Processor(CL_DEVICE_TYPE_CPU, model_name()) {}

    const Facts& facts() override { return whole_facts(); }
    const protocol::Target& target() override { return client::host_target(); }

    Ref<Stream> open_stream(StreamOptions options) override {
        return host::open_queue(options, compute_units());
    }

    uint64_t address_of(Storage& storage) override {
        return reinterpret_cast<uintptr_t>(storage.address);
    }

    void copy_now(Copy copy) override {
        uint64_t bytes = volume(copy.extent);
        if (bytes <= SHORT_COPY_BYTES) return host::copy_bytes(copy, 0, bytes);
        auto copying = open_stream({})->submit(std::move(copy), {}, Interest::BLOCKING_EVENT);
        if (copying->wait() == CL_COMPLETE) return;
        copying->cancel();
        fail(CL_OUT_OF_RESOURCES, "the copy from host_ptr was abandoned after an interrupt");
    }

    Size choose_local_size(const Size& global_size) override {
        return host::dividing_local_size(global_size, protocol::launch::SUB_GROUP_SIZE,
                                         compute_units());
    }

private:
    unsigned compute_units() { return facts().compute_units; }
};

class Part final : public Cpu {
public:
    explicit Part(unsigned compute_units) { facts_.compute_units = compute_units; }

    const Facts& facts() override { return facts_; }

private:
    Facts facts_ = whole_facts();
};

}  // namespace

Ref<Processor> whole() { return make<Cpu>(); }

Ref<Processor> part(unsigned compute_units) {
    host::allow_threads(whole_facts().compute_units);  // Parts run side by side in one pool.
    return make<Part>(compute_units);
}

}  // namespace weftcl::cpu
