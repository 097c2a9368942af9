// The half of `KernelCode` that gets code: from the cache, or from the service.

#include "client/kernel_code.h"

#include "client/cache.h"
#include "client/program.h"
#include "client/route.h"
#include "support/error.h"
#include "support/machine.h"
#include "support/settings.h"

namespace weftcl::client {
namespace {

/// As `add_hidden_arguments` in protocol/checks.py.
std::optional<protocol::Kernel> with_hidden_arguments(const protocol::Kernel& kernel) {
    using protocol::ArgumentKind;
    if (settings().check.empty()) return std::nullopt;
    protocol::Kernel checked = kernel;
    auto add = [&](ArgumentKind kind) {
        checked.arguments.push_back({.kind = kind,
                                     .offset = checked.launch_bytes,
                                     .size = 8,
                                     .is_integer = kind == ArgumentKind::value});
        checked.launch_bytes += 8;
    };
    add(ArgumentKind::global);
    for (const protocol::Argument& argument : kernel.arguments) {
        bool is_local = argument.kind == ArgumentKind::local;
        if (is_local || argument.kind == ArgumentKind::global ||
            argument.kind == ArgumentKind::constant) {
            for (int bound = 0; bound < 3; bound++) add(ArgumentKind::value);
            add(is_local ? ArgumentKind::local : ArgumentKind::global);
            add(ArgumentKind::value);
            add(ArgumentKind::global);
        }
    }
    return checked;
}

protocol::Variant without_values(protocol::Variant launch) {
    launch.global_size.reset();
    launch.integers.clear();
    return launch;
}

}  // namespace

/// A `Need` for the launches that keep some promises, or the `Usage` of a route.
struct KernelCode::Request {
    std::shared_ptr<Reply> reply;
    std::optional<Promises> promises;
    Route* route = nullptr;
    enum { OPEN, SERVED, LOST, REFUSED } state = OPEN;
    std::string reason;
};

KernelCode::KernelCode(std::shared_ptr<Program> program, size_t index)
    : program_(std::move(program)),
      description_(program_->description.kernels[index]),
      checked_(with_hidden_arguments(description_)) {}

KernelCode::~KernelCode() {
    for (Route* route = routes_; route;) delete std::exchange(route, route->next.load());
}

void KernelCode::foresee() {
    if (program_->is_fresh && !is_foreseen_.exchange(true))
        tell(protocol::Foresee{subject()}, &program_->adoption);
}

std::string KernelCode::failure() const {
    Lock lock(mutex_);
    return failure_;
}

Route* KernelCode::wait_for(const LaunchFacts& launch) {
    Lock lock(mutex_);
    for (int losses = 0;;) {
        if (Route* route = find_or_load(launch)) return route;
        std::shared_ptr<Request> request = request_for(launch);
        {
            Unlock unlock(mutex_);
            request->reply->wait();
        }
        collect_replies();
        losses += request->state == Request::LOST;
        if (request->state == Request::REFUSED || losses == ATTEMPTS) {
            failure_ = format("no code could be made for kernel {}: {}", description_.name,
                              trim(request->reason));
            notify(failure_);
            return nullptr;
        }
    }
}

Route* KernelCode::find_or_load(const LaunchFacts& launch) {
    // A fresh program's plan holds only the service's guesses, with a later run's thresholds.
    if (!std::exchange(has_read_plan_, true) && !program_->is_fresh)
        if (auto plan = cache::read<protocol::Plan>(plan_key()))
            for (protocol::Offer& offer : plan->offers)
                add_route(std::make_unique<Route>(std::move(offer), launched_description()));
    collect_replies();
    while (Route* route = find(launch, routes_)) {
        try {
            if (!route->code) equip(*route, {});
            return route;
        } catch (const Error&) {
            route->is_lost = true;
        }
    }
    return nullptr;
}

std::shared_ptr<KernelCode::Request> KernelCode::request_for(const LaunchFacts& launch) {
    for (const std::shared_ptr<Request>& request : requests_)
        if (request->promises && request->promises->are_kept_by(launch)) return request;
    // A queue of launches that differ only in their values needs just a few requests.
    protocol::Variant variant = variant_of(launch, launched_description());
    protocol::Variant shape = without_values(variant);
    for (const std::shared_ptr<Request>& request : requests_)
        if (request->promises && without_values(request->promises->variant()) == shape)
            weaken(variant, request->promises->variant());
    auto reply = ask(protocol::Need{subject(), variant}, &program_->adoption);
    awaits_reply_ = true;
    return requests_.emplace_back(
        new Request{std::move(reply), Promises(std::move(variant), launched_description())});
}

void KernelCode::report(Route& route, protocol::Usage usage) {
    usage.subject = subject();
    usage.offer = route.offer;
    usage.common = route.commons.back().variant();
    route.report_ns = 2 * usage.nanoseconds;
    if (route.awaits_reply) return tell(protocol::Progress{usage}, &program_->adoption);
    requests_.emplace_back(new Request{.reply = ask(usage, &program_->adoption), .route = &route});
    route.reported = &route.commons.back();
    route.awaits_reply = true;
    awaits_reply_ = true;
    calls_for_pause_ = find_pausing() != nullptr;
}

std::shared_ptr<KernelCode::Request> KernelCode::find_pausing() const {
    static const bool has_one_core = usable_cores() == 1;
    for (const std::shared_ptr<Request>& request : requests_)
        if (has_one_core && request->route && request->route->is_cheap()) return request;
    return nullptr;
}

void KernelCode::pause() {
    Lock lock(mutex_);
    if (std::shared_ptr<Request> request = find_pausing()) {
        Unlock unlock(mutex_);
        request->reply->wait();
    }
    collect_replies();
}

bool KernelCode::collect_replies() {
    size_t collected = 0;
    for (size_t n = 0; n < requests_.size(); n++) {
        if (!requests_[n]->reply->poll()) continue;
        std::shared_ptr<Request> request = std::move(requests_[n]);
        requests_.erase(requests_.begin() + ptrdiff_t(n--));
        accept(*request);
        collected++;
    }
    awaits_reply_ = !requests_.empty();
    calls_for_pause_ = find_pausing() != nullptr;
    return collected;
}

void KernelCode::accept(Request& request) {
    std::optional<protocol::Supply> supply = request.reply->take<protocol::Supply>();
    if (Route* route = request.route) {
        route->report_ns = supply ? supply->report_ns : 4 * route->nanoseconds + route->report_ns;
        // A promise has been broken since the report, and the service must not rely on it.
        if (supply && route->report_ns && route->reported != route->common) route->report_ns = 1;
        route->awaits_reply = false;
        if (supply && !supply->notice.empty()) notify(supply->notice);
    }
    request.state = supply ? Request::REFUSED : Request::LOST;
    request.reason = supply ? supply->notice : request.reply->loss();
    if (!supply || !supply->offer) return;
    try {
        auto route = std::make_unique<Route>(std::move(*supply->offer), launched_description());
        equip(*route, supply->codes);
        if (request.promises) route->common = &route->commons.emplace_back(*request.promises);
        add_route(std::move(route));
        request.state = Request::SERVED;
        if (!supply->notice.empty()) notify(supply->notice);
    } catch (const Error& error) {
        request.reason = error.sentence;
    }
}

/// Launches that are under way have made no room for a rival, so the contest gets a new route.
void KernelCode::prove(const Route& route) {
    Lock lock(mutex_);
    for (const Route* newer = routes_; newer != &route; newer = newer->next)
        if (newer->offer.variant == route.offer.variant) return;
    protocol::Offer offer = route.offer;
    offer.rival = offer.incumbent;
    auto contested = std::make_unique<Route>(std::move(offer), launched_description());
    try {
        equip(*contested, {});
    } catch (const Error&) {  // The first code has left the cache.
        return;
    }
    amend_plan(route.offer, contested->offer);  // This run may have no launch left.
    add_route(std::move(contested));
}

void KernelCode::add_route(std::unique_ptr<Route> route) {
    std::atomic<Route*>* link = &routes_;
    while (*link && link->load()->offer.rank > route->offer.rank) link = &link->load()->next;
    route->next = link->load();
    *link = route.release();
}

void KernelCode::equip(Route& route, std::span<protocol::Code> supplied) {
    LoadedCode* code = load(route.offer.code, supplied.empty() ? nullptr : &supplied[0]);
    if (!route.offer.rival.empty())
        route.rival = load(route.offer.rival, supplied.size() < 2 ? nullptr : &supplied[1]);
    route.code = code;
}

LoadedCode* KernelCode::load(const protocol::Blob& key, protocol::Code* supplied) {
    if (auto known = loaded_.find(key); known != loaded_.end()) return known->second.get();
    std::optional<protocol::Code> code =
        supplied ? std::move(*supplied) : cache::read<protocol::Code>(key);
    if (!code) fail(CL_OUT_OF_RESOURCES, "its code has left the cache");
    auto loaded = std::make_unique<LoadedCode>(std::move(*code));
    if (!program_->is_for_gpu()) loaded->map(description_.name);
    return (loaded_[key] = std::move(loaded)).get();
}

void KernelCode::store_verdict(const protocol::Offer& contested, bool rival_wins) const {
    protocol::Offer settled = contested;
    if (rival_wins) settled.code = contested.rival;
    if (contested.rival == contested.incumbent) settled.incumbent.clear();
    settled.rival.clear();
    amend_plan(contested, settled);
}

void KernelCode::amend_plan(const protocol::Offer& before, const protocol::Offer& after) const {
    std::optional<protocol::Plan> plan = cache::read<protocol::Plan>(plan_key());
    if (!plan) return;
    for (protocol::Offer& offer : plan->offers) {
        if (offer.variant != before.variant || offer.rival != before.rival) continue;
        offer.code = after.code;
        offer.rival = after.rival;
        offer.incumbent = after.incumbent;
    }
    cache::replace(plan_key(), protocol::encode(*plan));
}

std::string KernelCode::plan_key() const { return cache::key("plan", subject(), mode()); }

void KernelCode::notify(const std::string& sentence) {
    if (std::exchange(last_notice_, sentence) != sentence) say(sentence);
}

protocol::Subject KernelCode::subject() const {
    return {program_->checksum(), description_.name, program_->target};
}

}  // namespace weftcl::client
