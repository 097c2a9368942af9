// The half of `KernelCode` that launches run through. It takes a lock only when something changes.

#include "client/kernel_code.h"
#include "client/program.h"
#include "client/route.h"

namespace weftcl::client {
namespace {

constexpr uint64_t BRIEF_NS = 10'000;
constexpr uint32_t BRIEF_LAUNCHES_PER_SAMPLE = 32;
/// A kernel that has run for this long will probably go on until a contest has its verdict.
constexpr uint64_t PROVING_NS = 10'000'000;

/// At random, since a fixed stride could fall in step with the program's cycle of kernels.
bool is_sampled() {
    thread_local uint32_t state = 0;
    state = state * 1664525 + 1013904223;
    return state < UINT32_MAX / BRIEF_LAUNCHES_PER_SAMPLE;
}

}  // namespace

Route* KernelCode::find(const LaunchFacts& launch, Route* from) const {
    Route* route = from;
    while (route && (route->is_lost || !route->promises.are_kept_by(launch))) route = route->next;
    return route;
}

Route* KernelCode::find_loaded(const LaunchFacts& launch) const {
    Route* route = find(launch, routes_);
    return route && route->code ? route : nullptr;
}

bool KernelCode::expect(const LaunchFacts& launch) {
    Route* route = find_loaded(launch);
    if (!route) {
        Lock lock(mutex_);
        if (!(route = find_or_load(launch))) request_for(launch);
    }
    // What is queued tells the service early how long the kernel will run, and with which values.
    if (!route || (route->is_provisional() && !route->is_brief(launch))) {
        backlog_++;
        if (route) track(*route, launch);
    }
    return route;
}

Choice KernelCode::choose(const LaunchFacts& launch, Readiness* device) {
    if (backlog_ > 0) backlog_--;
    return select(launch, device);
}

Choice KernelCode::select(const LaunchFacts& launch, Readiness* device) {
    Route* route = find_loaded(launch);
    if (!route && !(route = wait_for(launch))) return {};
    if (device) {
        Route* older = find(launch, route->next);
        while (older && !older->common) older = find(launch, older->next);
        if (older && !device->is_ready(*route->code)) route = older;
    }
    Choice choice{.code = route->code, .rival = route->rival, .kernel = this, .route = route};
    if (!choice.rival && (route->report_ns || route->is_unproven)) watch(choice, launch);
    bool may_have_better = choice.is_timed() && awaits_reply_;
    return may_have_better && poll_replies() ? select(launch, device) : choice;
}

bool KernelCode::poll_replies() {
    if (!mutex_.try_lock()) return false;
    AtExit unlock([this] { mutex_.unlock(); });
    return collect_replies();
}

void KernelCode::track(Route& route, const LaunchFacts& launch) {
    if (const Promises* common = route.common; !common || !common->are_kept_by(launch)) {
        Lock lock(mutex_);
        protocol::Variant kept = variant_of(launch, launched_description());
        if (!route.commons.empty()) weaken(kept, route.commons.back().variant());
        // The service may be about to compile for promises that no longer hold.
        if (route.reported && route.report_ns) route.report_ns = 1;
        route.common = &route.commons.emplace_back(std::move(kept), launched_description());
    }
}

void KernelCode::watch(Choice& choice, const LaunchFacts& launch) {
    Route& route = *choice.route;
    track(route, launch);
    choice.items = volume(launch.global_size);
    choice.weight = !route.is_brief(launch) ? 1 : is_sampled() ? BRIEF_LAUNCHES_PER_SAMPLE : 0;
}

void Choice::record(uint64_t nanoseconds) const { kernel->record(*this, nanoseconds); }

bool Choice::may_improve() const { return weight == 1 && route->is_provisional(); }

LoadedCode& Choice::reconsider(const LaunchFacts& launch, uint64_t elapsed_ns, double share) const {
    if (kernel->awaits_reply_) kernel->poll_replies();
    Route* best = kernel->find_loaded(launch);
    if (best && best != route) return *best->code;
    // A first report may start a service, which the wait for a few new pages must not bring about.
    bool is_first_report = route->report_ns == route->offer.report_ns;
    kernel->report_if_due(*route,
                          is_first_report ? elapsed_ns : uint64_t(double(elapsed_ns) / share));
    return *code;
}

bool Choice::is_contested() const { return route->rival; }

Trial Choice::begin_trial() const {
    Lock lock(kernel->mutex_);
    uint32_t number = route->rival ? route->contest.enter() : 0;
    return {number && Contest::runs_rival(number) ? route->rival.load() : route->code.load(),
            number};
}

void Choice::end_trial(const Trial& trial, uint64_t trial_items, uint64_t nanoseconds) const {
    Lock lock(kernel->mutex_);
    if (!trial.number || !route->rival) return;
    route->contest.finish(trial.number, trial_items, nanoseconds);
    if (std::optional<bool> rival_wins = route->contest.verdict()) {
        if (*rival_wins) route->code = route->rival.load();
        route->rival = nullptr;
        kernel->store_verdict(route->offer, *rival_wins);
    }
}

void KernelCode::record(const Choice& choice, uint64_t nanoseconds) {
    Route& route = *choice.route;
    if (bool is_brief = nanoseconds < BRIEF_NS; is_brief != (choice.items <= route.brief_items))
        route.brief_items = is_brief ? choice.items : 0;
    route.launches += choice.weight;
    // A sample that was held up must not speak for the launches that were not timed.
    route.nanoseconds += nanoseconds + (choice.weight - 1) * std::min(nanoseconds, BRIEF_NS);
    if (route.nanoseconds >= PROVING_NS && route.is_unproven.exchange(false)) prove(route);
    report_if_due(route, 0);
}

void KernelCode::report_if_due(Route& route, uint64_t unrecorded_ns) {
    uint64_t due = route.report_ns;
    if (!due) return;
    uint64_t total = route.nanoseconds + unrecorded_ns;
    uint64_t launches = route.launches + (unrecorded_ns != 0);
    uint64_t queued_ns = 0;
    if (int64_t backlog = backlog_; backlog > 0 && launches) {
        queued_ns = total / launches * backlog;
        total += queued_ns;
        launches += backlog;
    }
    if (total < due) return;
    Lock lock(mutex_);
    if (route.report_ns != due) return;
    report(route, {.nanoseconds = total,
                   .launches = launches,
                   .queued_ns = queued_ns,
                   .has_ended = unrecorded_ns == 0});
}

}  // namespace weftcl::client
