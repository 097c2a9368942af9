// The code of a kernel: which variant a launch runs, and when the service hears how that went.
//
// The service decides what is compiled, and offers it for the launches that keep certain promises.
// This side matches launches to offers and times them. Offers are kept in the disk cache, so a
// kernel that has run before starts with its best code, and with no service.
#pragma once

#include "client/loaded_code.h"
#include "client/promises.h"
#include "support/sync.h"

namespace weftcl::client {

class Program;
class Reply;
class KernelCode;
struct Route;

/// The code for one run of work-groups while there is a contest.
struct Trial {
    const LoadedCode* code = nullptr;
    /// Counted from 1. With 0 it is not timed.
    uint32_t number = 0;
};

struct Choice {
    /// Null if none could be made. `KernelCode::failure` then says why.
    LoadedCode* code = nullptr;

    /// Settled code is not timed, and brief launches are only sampled.
    bool is_timed() const { return weight != 0; }
    /// Takes the time of the launch on its device. Any thread may call this, once, if `is_timed`.
    void record(uint64_t nanoseconds) const;
    /// Whether better code may arrive while the launch runs.
    bool may_improve() const;
    /// The best code that there is now, for a launch that has done a `share` in `elapsed_ns`.
    /// Any thread may call this between work-groups, if `may_improve`. It never waits.
    LoadedCode& reconsider(const LaunchFacts& launch, uint64_t elapsed_ns, double share) const;

    /// Any thread may call these, if there is a `rival`. Once the contest is over, a trial has the
    /// winner's code.
    bool is_contested() const;
    Trial begin_trial() const;
    void end_trial(const Trial& trial, uint64_t trial_items, uint64_t nanoseconds) const;

    /// The first code, or this variant in another width, while it is open which is faster.
    LoadedCode* rival = nullptr;
    KernelCode* kernel = nullptr;
    Route* route = nullptr;
    /// The number of launches that this one stands for.
    uint32_t weight = 0;
    uint64_t items = 0;
};

/// For a device that is slow to load code. While it answers false, launches keep their older code.
struct Readiness {
    virtual bool is_ready(LoadedCode& code) = 0;

protected:
    ~Readiness() = default;
};

/// All the code of one kernel for one target. Any thread may use it.
class KernelCode : Pinned {
public:
    KernelCode(std::shared_ptr<Program> program, size_t index);
    ~KernelCode();

    const protocol::Kernel& description() const { return description_; }
    /// The same, with the hidden arguments of checked code if that is what will run.
    const protocol::Kernel& launched_description() const {
        return checked_ ? *checked_ : description_;
    }

    /// A kernel object has been made, so idle cores may begin to compile.
    void foresee();
    /// A launch is being queued. Gives whether it has code; if not, compiling begins. Never waits.
    bool expect(const LaunchFacts& launch);
    /// The best code for a launch that is about to run. It waits only if there is none yet.
    Choice choose(const LaunchFacts& launch, Readiness* device = nullptr);
    /// On a single core, launches of the cheapest code pause while the service answers a report.
    /// They would take half of the core from the compile, for work that its code does far sooner.
    bool calls_for_pause() const { return calls_for_pause_; }
    void pause();
    /// The sentence for a launch that got no code. It has been printed once.
    std::string failure() const;

private:
    friend Choice;
    struct Request;

    Route* find(const LaunchFacts& launch, Route* from) const;
    Route* find_loaded(const LaunchFacts& launch) const;
    Route* wait_for(const LaunchFacts& launch);
    Choice select(const LaunchFacts& launch, Readiness* device);
    bool poll_replies();
    void track(Route& route, const LaunchFacts& launch);
    void watch(Choice& choice, const LaunchFacts& launch);
    void record(const Choice& choice, uint64_t nanoseconds);
    /// Begins a contest with the route's incumbent.
    void prove(const Route& route);
    /// `unrecorded_ns` is the time of a launch that has not ended.
    void report_if_due(Route& route, uint64_t unrecorded_ns);

    // These need `mutex_`.
    Route* find_or_load(const LaunchFacts& launch);
    std::shared_ptr<Request> request_for(const LaunchFacts& launch);
    void report(Route& route, protocol::Usage usage);
    /// Gives whether there were any.
    bool collect_replies();
    std::shared_ptr<Request> find_pausing() const;
    void accept(Request& request);
    void add_route(std::unique_ptr<Route> route);
    /// These two throw `Error`.
    void equip(Route& route, std::span<protocol::Code> supplied);
    LoadedCode* load(const protocol::Blob& key, protocol::Code* supplied);
    void store_verdict(const protocol::Offer& contested, bool rival_wins) const;
    /// Stores the codes of `after`, unless the plan's rival is no longer that of `before`.
    void amend_plan(const protocol::Offer& before, const protocol::Offer& after) const;
    std::string plan_key() const;
    void notify(const std::string& sentence);
    protocol::Subject subject() const;

    const std::shared_ptr<Program> program_;
    const protocol::Kernel& description_;
    const std::optional<protocol::Kernel> checked_;

    /// The best first. Launches walk this list without the lock, so no route ever leaves it.
    std::atomic<Route*> routes_{nullptr};
    std::atomic<bool> awaits_reply_{false};
    std::atomic<bool> calls_for_pause_{false};
    std::atomic<bool> is_foreseen_{false};
    /// Queued launches that have not begun, counted while the kernel lacks its best code.
    std::atomic<int64_t> backlog_{0};

    mutable Mutex mutex_;
    bool has_read_plan_ = false;
    std::map<std::string, std::unique_ptr<LoadedCode>> loaded_;
    std::vector<std::shared_ptr<Request>> requests_;
    std::string failure_, last_notice_;
};

}  // namespace weftcl::client
