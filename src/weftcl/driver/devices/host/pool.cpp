#include "devices/host/pool.h"

#include <pthread.h>
#include <unistd.h>

#include "devices/host/kernel_thread.h"
#include "devices/host/mailbox.h"
#include "devices/host/portions.h"
#include "devices/host/seats.h"
#include "support/error.h"
#include "support/threads.h"

namespace weftcl::host {
namespace {

constexpr uint64_t WORKER_SPIN_NS = 150'000, WAITER_SPIN_NS = 30'000, LONGEST_SPIN_NS = 2'000'000;
constexpr uint64_t WORK_PER_SPIN = 4;
/// How long a worker leaves a lone seat to a thread that is about to wait.
constexpr uint64_t LAST_SEAT_GRACE_NS = 2'000;
/// A wait that has lasted this long begins to listen for Ctrl-C.
constexpr uint64_t LONG_WAIT_NS = 200'000;
constexpr uint64_t EXIT_PATIENCE_NS = 2'000'000'000, LAST_CHUNK_NS = 200'000'000;

std::atomic<bool> is_abandoning;

void work_until_idle(Worker& worker);

Seats& seats() {
    static Immortal<Seats> all(work_until_idle);
    [[maybe_unused]] static int once = [] {
        std::atexit([] { drain(Interrupts::ever_happened() ? 0 : EXIT_PATIENCE_NS); });
        return pthread_atfork(nullptr, nullptr, [] {
            unsigned max_workers = all->max_workers;
            Worker::forget_all();
            new (&*all) Seats(work_until_idle);
            all->max_workers = max_workers;
        });
    }();
    return *all;
}

/// A step that throws makes the node fail.
template <class Step> void attempt(Node& node, Step step) {
    try {
        step();
    } catch (...) {
        node.fail_with_current_error();
    }
}

/// Sets up the portions if the prepared work can use more than one thread.
void prepare(Node& node, bool is_starting) {
    if (node.failure || node.seating.portions) return;
    attempt(node, [&] {
        Work& work = node.work;
        work.prepare(node.command, is_starting);
        if (!work.is_prepared || work.duration == Duration::IMMEDIATE || work.units < 2) return;
        unsigned most = std::min<uint64_t>(work.units, work.threads);
        divide(node.seating, work.units, std::min(most, work.first_threads));
        node.seating.spare = most - node.seating.portion_count;
    });
}

void open_spare_seats(Node& node) {
    Seats& pool = seats();
    pool.lock();
    if (unsigned spare = std::exchange(node.seating.spare, 0)) {
        unsigned count = node.seating.open + spare;
        if (!node.seating.is_shared) node.seating.is_shared = true;
        pool.close(node);
        pool.open(node, count);
    }
    pool.unlock();
}

void run_call(Node& node) {
    node.seating.has_started = true;
    node.set_running();
    attempt(node, [&] { node.failure = std::get<Call>(node.command).function(node.failure); });
    Unblocked unblocked;
    node.retire(unblocked);
    dispatch(unblocked);
}

/// Gives the nodes that need a thread. It loops, since a chain of markers can be a million long.
Unblocked sort_out(Unblocked& unblocked) {
    Unblocked ready;
    while (!unblocked.empty()) {
        Unblocked batch = std::exchange(unblocked, {});
        for (Node* node : batch) {
            node->set_submitted();
            if (std::holds_alternative<Call>(node->command)) {
                Mailbox::calls().post([node] { run_call(*node); });
                continue;
            }
            prepare(*node, false);
            if (node->work.units && !node->failure) {
                ready.push_back(node);
            } else {
                node->set_running();
                node->retire(unblocked);
            }
        }
    }
    return ready;
}

unsigned seats_for(const Node& node) { return std::max(node.seating.portion_count, 1u); }

enum class Turn { NO_SEAT, LEFT, ENDED };

/// A thread that runs commands: a worker, or one that waits for `goal`.
class Runner {
public:
    explicit Runner(const Worker& worker) : wish_(worker.index + 1) {}
    explicit Runner(Node& goal) : goal_(&goal), stays_responsive_(Interrupts::apply()) {}

    /// Takes a seat and does its work, if there is one. It needs the lock. A thread that leaves
    /// the command to others comes back without it: on many cores, the lock is what a launch costs.
    Turn run_one() {
        Node* node = seats_.find([&](Node& each) { return may_run(each, seats_.lacks_threads); });
        if (!node) return Turn::NO_SEAT;
        if (seats_.take(*node)) node->work.start();  // The lock shows that to those who follow.
        if (!goal_) seats_.searching--;
        seats_.unlock();
        std::optional<Unblocked> ready = run_seat(*node);
        // A queue of small commands goes on without the pool's lock, while no other needs a thread.
        for (int left = MAX_RUN; left && ready && may_go_on_to(*ready); left--) {
            Node& next = *(*ready)[0];
            next.seating.taken.store(1, relaxed);
            next.work.start();
            ready = run_seat(next);
        }
        if (ready) seats_.lock();
        if (!goal_) seats_.searching++;
        if (!ready) return Turn::LEFT;
        seats_.busy--;
        if (!goal_ && !ready->empty()) seats_.set_kept(0);
        for (Node* next : *ready) seats_.open(*next, seats_for(*next));
        return Turn::ENDED;
    }

private:
    static constexpr int MAX_RUN = 256;

    /// A waiter runs only what it is waiting for: anything else might outlast its own command.
    /// Python's main thread does not run a kernel with a loop, so that Ctrl-C still works.
    bool may_run(const Node& node, bool is_needed) const {
        if (!goal_) return true;
        if (stays_responsive_ && node.work.duration == Duration::UNBOUNDED && !is_needed)
            return false;
        return node.leads_to(*goal_) && Work::suits_caller(node.command);
    }

    bool may_go_on_to(const Unblocked& ready) const {
        return ready.size() == 1 && seats_for(*ready[0]) == 1 && may_run(*ready[0], false) &&
               !seats_.sign.open.load(relaxed);
    }

    /// Gives what is ready now, if this thread was the last to leave the node.
    std::optional<Unblocked> run_seat(Node& node) {
        if (is_abandoning.load(relaxed)) node.failure = CL_INVALID_OPERATION;
        if (!node.work.is_prepared) prepare_late(node);
        if (!node.seating.has_started.exchange(true)) node.set_running();
        uint64_t work_ns = 0;
        if (!node.failure) attempt(node, [&] { work_ns = run_units(node); });
        if (node.seating.is_shared && !leave(node, work_ns)) return std::nullopt;
        attempt(node, [&] { node.work.finish(work_ns); });
        node.seating.portions.reset();
        Unblocked unblocked;
        node.retire(unblocked);
        return sort_out(unblocked);
    }

    /// The node had one seat, because the number of its units was not known.
    void prepare_late(Node& node) {
        prepare(node, true);
        node.work.start();
        if (node.seating.portion_count < 2) return;
        seats_.lock();
        seats_.open(node, node.seating.portion_count - 1);
        seats_.unlock();
    }

    /// Gives the time that it took, or 0 if that was not measured.
    uint64_t run_units(Node& node) const {
        if (!node.seating.portions) return node.work.run_all(node.command);
        Chunks chunks(node, claim_portion(node.seating, wish_), is_abandoning, open_spare_seats);
        node.work.run(node.command, chunks);
        return chunks.elapsed_ns();
    }

    /// Gives whether this thread was the last. `work_ns` then becomes the sum over all.
    bool leave(Node& node, uint64_t& work_ns) {
        Seating& seating = node.seating;
        if (seating.open) {
            seats_.lock();
            seats_.close(node);
            seats_.unlock();
        }
        seating.work_ns += work_ns;
        if (--seating.taken) return false;
        work_ns = seating.work_ns;
        return true;
    }

    Seats& seats_ = seats();
    Node* const goal_ = nullptr;
    const unsigned wish_ = 0;
    const bool stays_responsive_ = false;
};

/// Sleeping costs a slow start, maybe on the wrong core. So longer work earns a longer spin.
uint64_t spin_after(uint64_t work_began, uint64_t least_ns) {
    return std::clamp((now_ns() - work_began) / WORK_PER_SPIN, least_ns, LONGEST_SPIN_NS);
}

/// The last worker to fall idle leaves its core to the program, unless the program already shares
/// one with another worker. That one hardly gets to run, so each launch would have to wake this
/// one.
bool may_spin(const Seats& pool) {
    return pool.searching < pool.max_workers || Worker::has_colleague_behind_program();
}

/// Returns with the lock held. False if nothing has been offered for `patience_ns`.
bool spin_for_work(Seats& pool, uint64_t patience_ns) {
    uint64_t offers = pool.sign.offers, last_offer = now_ns(), last_empty = last_offer;
    for (unsigned round = 1;; round++) {
        uint64_t time = now_ns(), count = pool.sign.offers.load(relaxed);
        unsigned open = pool.sign.open.load(relaxed);
        if (std::exchange(offers, count) != count) last_offer = last_empty = time;
        if (!open) last_empty = time;
        bool is_free = open > pool.sign.kept.load(relaxed);
        if ((is_free || time - last_empty > LAST_SEAT_GRACE_NS) && pool.try_lock()) return true;
        if (time - last_offer > patience_ns) {
            pool.lock();
            return false;
        }
        if (round % 16 == 0) sched_yield();
        for (int i = 0; i < 8; i++) relax();
    }
}

void work_until_idle(Worker& worker) {
    Seats& pool = seats();
    Runner runner(worker);
    bool was_busy = true;
    uint64_t began = now_ns();
    pool.lock();
    for (;;) {
        worker.note_core();
        Turn turn = runner.run_one();
        was_busy |= turn != Turn::NO_SEAT;
        if (turn == Turn::ENDED) continue;
        if (was_busy && may_spin(pool)) {
            if (turn == Turn::NO_SEAT) pool.unlock();
            was_busy = spin_for_work(pool, spin_after(began, WORKER_SPIN_NS));
        } else if (turn == Turn::LEFT) {
            pool.lock();
            continue;
        } else {
            worker.get_sleepy();
            pool.rest(worker);
            pool.unlock();
            trim_scratch();
            if (!worker.sleep()) return;
            pool.lock();
            was_busy = true;
        }
        began = now_ns();
    }
}

bool becomes_idle(uint64_t patience_ns) {
    for (uint64_t deadline = now_ns() + patience_ns;; usleep(500)) {
        // No lock is taken, because the program may be exiting from a signal handler.
        bool is_idle = seats().is_idle && Mailbox::calls().is_idle();
        if (is_idle || now_ns() >= deadline) return is_idle;
    }
}

}  // namespace

void allow_threads(unsigned count) {
    Seats& pool = seats();
    pool.lock();
    if (count > pool.max_workers) pool.max_workers = count;
    pool.unlock();
}

void dispatch(Unblocked& unblocked) {
    Unblocked ready = sort_out(unblocked);
    if (ready.empty()) return;
    Worker::note_program(true);
    Seats& pool = seats();
    pool.lock();
    for (Node* node : ready) pool.open(*node, seats_for(*node));
    pool.unlock_and_keep_one();
}

bool help_until_ended(Node& goal) {
    Seats& pool = seats();
    Runner runner(goal);
    Interrupts interrupts;
    AtExit tidy(trim_scratch);
    Worker::note_program(true);
    uint64_t offers_seen = 0, began = now_ns(), spin_until = 0;
    for (uint64_t now = began; !goal.has_ended(); now = now_ns()) {
        if (now - began > LONG_WAIT_NS && interrupts.happened()) return false;
        uint64_t offers = pool.sign.offers.load(relaxed);
        if (offers != offers_seen && pool.sign.open.load(relaxed)) {
            pool.lock();
            Turn turn = runner.run_one();
            // What this has unblocked is left for the next round, if there is to be one.
            if (turn == Turn::ENDED && !goal.has_ended())
                pool.unlock_and_keep_one();
            else if (turn != Turn::LEFT)
                pool.unlock();
            if (turn == Turn::NO_SEAT)
                offers_seen = offers;
            else
                spin_until = 0;
        } else if (!spin_until) {
            spin_until = now + (pool.max_workers > 1 ? spin_after(began, WAITER_SPIN_NS) : 0);
        } else if (now < spin_until) {
            relax();
        } else {
            if (interrupts.happened()) return false;
            Worker::note_program(false);
            goal.sleep(Interrupts::SLICE_NS);
            Worker::note_program(true);
            offers_seen = 0;
        }
    }
    return true;
}

void drain(uint64_t patience_ns) {
    if (becomes_idle(patience_ns)) return;
    is_abandoning = true;
    if (becomes_idle(LAST_CHUNK_NS)) is_abandoning = false;
}

}  // namespace weftcl::host
