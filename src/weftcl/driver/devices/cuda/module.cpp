#include "devices/cuda/module.h"

#include "devices/cuda/residence.h"
#include "support/threads.h"

namespace weftcl::cuda {
namespace {

constexpr int ERROR_LOG = 5, ERROR_LOG_BYTES = 6;

/// What `LoadedCode::module` points to. GPUs of one kind share their code.
struct Modules {
    ~Modules() {
        for (auto& module : by_card) Ref<Module>::adopt(module.load());
    }

    std::atomic<Module*> by_card[MAX_GPUS]{};
    /// A bit for each card.
    std::atomic<uint64_t> has_begun{0};
    /// Held while a module is loaded.
    Mutex mutex;
};

std::shared_ptr<Modules> modules_of(client::LoadedCode& code) {
    static constinit Mutex mutex;
    Lock lock(mutex);
    if (!code.module) code.module = std::make_shared<Modules>();
    return std::static_pointer_cast<Modules>(code.module);
}

Module& load_once(Modules& modules, Card& card, const protocol::Code& code) {
    std::atomic<Module*>& module = modules.by_card[card.index];
    if (!module.load()) {
        Lock lock(modules.mutex);
        if (!module.load()) module = make<Module>(card, code).leak();
    }
    return *module.load();
}

/// NVIDIA's compiler must not be torn down under a thread of ours. Exit takes this for good.
constinit Mutex background_load;

void start_loading(std::shared_ptr<Modules> modules, Card& card, protocol::Code code) {
    [[maybe_unused]] static int registered = std::atexit([] { background_load.lock(); });
    start_thread("weftcl-ptx", [modules = std::move(modules), &card, code = std::move(code)] {
        Lock lock(background_load);
        try {
            load_once(*modules, card, code);
        } catch (...) {  // NOLINT(bugprone-empty-catch): launches keep the code that they have.
        }
    });
}

}  // namespace

Module::Module(Card& card, const protocol::Code& code) : tuner(code.entries.size()), card_(card) {
    if (code.entries.empty()) fail(CL_OUT_OF_RESOURCES, "the code of {} is damaged", code.symbol);
    char log[4096] = "";
    int options[] = {ERROR_LOG, ERROR_LOG_BYTES};
    void* values[] = {log, reinterpret_cast<void*>(sizeof log - 1)};
    const void* text = code.image.c_str();
    if (Result result =
            card.context.attempt(cu::load_module, &handle_, text, 2u, options, values)) {
        Error error = card.context.error("assembling the kernel", result);
        if (*log) say(error.sentence += format("\n{}", log));
        throw error;
    }
    for (const protocol::Entry& entry : code.entries)
        card.context.call(cu::find_kernel, &functions_.emplace_back(), handle_,
                          entry.symbol.c_str());
}

Module::~Module() { card_.context.attempt(cu::unload_module, handle_); }

FunctionHandle Module::function(size_t entry, uint64_t shared_bytes) {
    if (shared_bytes > allowed_shared_bytes_.load()) {
        Lock lock(mutex_);
        int bytes = int(std::max(shared_bytes, allowed_shared_bytes_.load()));
        for (FunctionHandle each : functions_)
            if (card_.context.attempt(cu::set_kernel_attribute, each,
                                      KernelAttribute::MOST_DYNAMIC_SHARED_BYTES, bytes))
                fail(CL_OUT_OF_RESOURCES,
                     "{} has too little local memory for the kernel, with the scratch space that"
                     " work-group functions need",
                     card_.context.name);
        allowed_shared_bytes_ = bytes;
    }
    return functions_[entry];
}

Module& Loader::module_of(client::LoadedCode& code) {
    return load_once(*modules_of(code), card_, code.code);
}

bool Loader::is_ready(client::LoadedCode& code) {
    std::shared_ptr<Modules> modules = modules_of(code);
    if (modules->by_card[card_.index].load()) return true;
    uint64_t bit = uint64_t(1) << card_.index;
    if (!(modules->has_begun.fetch_or(bit) & bit)) start_loading(modules, card_, code.code);
    return false;
}

}  // namespace weftcl::cuda
