#include "debugging/watched_kernel.h"

#include <pthread.h>

#include "debugging/crashes.h"
#include "debugging/sampler.h"
#include "support/settings.h"

namespace weftcl::debugging {
namespace {

/// A `thread_local` of a loaded library may be allocated on its first use, even in a handler.
pthread_key_t key() {
    static const pthread_key_t made = [] {
        pthread_key_t key = 0;
        pthread_key_create(&key, nullptr);
        return key;
    }();
    return made;
}

bool is_sampled(const client::LoadedCode& code) {
    return !code.code.sources.empty() && !settings().profile.empty();
}

}  // namespace

bool WatchedKernel::is_wanted() { return settings().is_under_run; }

WatchedKernel::WatchedKernel(const std::string& name, const client::LoadedCode& code)
    : name(name), code(code) {
    pthread_setspecific(key(), this);
    explain_crashes();
    if (is_sampled(code)) start_sampling(*this);
}

WatchedKernel::~WatchedKernel() {
    if (is_sampled(code)) stop_sampling(*this);
    pthread_setspecific(key(), nullptr);
}

WatchedKernel* WatchedKernel::current() {
    return static_cast<WatchedKernel*>(pthread_getspecific(key()));
}

}  // namespace weftcl::debugging
