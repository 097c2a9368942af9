// How the host's threads do a command: in units, which are independent of each other.
#pragma once

#include "devices/command.h"
#include "devices/host/stopwatch.h"

namespace weftcl::host {

/// How long a command can take. An immediate one costs less than waking another thread would.
enum class Duration { UNBOUNDED, BOUNDED, IMMEDIATE };

/// Hands a thread its next run of units, `first <= n < end`.
class Units {
public:
    virtual bool next(uint64_t& first, uint64_t& end) = 0;

protected:
    ~Units() = default;
};

/// The state of one command, which each step is given again. Steps throw if the command fails.
class Work {
public:
    /// This runs when the command is queued, and starts the compile of a kernel that has no code.
    Work(const Command& command, unsigned threads);

    /// Sets `units`, `threads` and `duration`, once the command's dependencies have ended. Unless
    /// `is_starting`, it does nothing that would wait for the compiler or take much memory.
    void prepare(Command& command, bool is_starting);
    /// Whether the calling thread, which is the program's, has enough stack for the command.
    static bool suits_caller(const Command& command);

    void start();
    /// Any number of threads may call this between `start` and `finish`.
    void run(Command& command, Units& source) const;
    /// Runs all the units on the calling thread. Gives the `work_ns` for `finish`.
    uint64_t run_all(Command& command) const;
    /// `work_ns` is the sum of the times that the threads ran, or 0 if that was not measured.
    void finish(uint64_t work_ns);

    bool is_prepared = false;
    uint64_t units = 1;
    unsigned threads;
    /// A launch that is expected to be brief begins on fewer.
    unsigned first_threads = threads;
    Duration duration = Duration::UNBOUNDED;

private:
    void prepare_transfer(const Size& extent);
    void prepare_launch(Launch& launch, bool is_starting);
    /// Runs units until the contest is over, and gives the code to go on with.
    const client::LoadedCode* hold_contest(const Launch& launch, Units& source) const;
    /// Gives better code to go on with, or null once the units have run out.
    const client::LoadedCode* run_groups(const client::LoadedCode& loaded, const Launch& launch,
                                         Units& source) const;
    uint64_t arena_for(const protocol::Code& code, const Launch& launch) const;
    bool can_go_on_with(const protocol::Code& code, const Launch& launch) const;
    Size local_size_for(const Range& range) const;
    Size shared_local_size(const Range& range) const;

    bool has_code_ = false;
    client::Choice choice_;
    uint64_t items_ = 0, arena_bytes_ = 0;
    std::optional<Stopwatch> stopwatch_;
    Allocation printf_buffer_;
    std::unique_ptr<Equipment> equipment_;
};

}  // namespace weftcl::host
