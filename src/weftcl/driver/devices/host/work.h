// How the host's threads do a command: in units, which are independent of each other.
#pragma once

#include "devices/command.h"

namespace weftcl::host {

/// How long work can take. What is immediate costs less than telling another thread about it.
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
    /// The command is being queued.
    Work(const Command& command, unsigned threads);

    /// Finds `units`, `threads` and `duration`, once nothing holds the command back. Unless it
    /// `is_starting`, it leaves for later what would wait for the compiler or take much memory.
    void prepare(Command& command, bool is_starting);
    /// Whether the calling thread, which is the program's, is fit to run the command.
    static bool suits_caller(const Command& command);

    void start();
    /// Any number of threads may call this between `start` and `finish`.
    void run(Command& command, Units& source) const;
    /// The same for one thread alone.
    void run_all(Command& command) const;
    void finish();

    bool is_prepared = false;
    uint64_t units = 1;
    unsigned threads;
    Duration duration = Duration::UNBOUNDED;

private:
    void prepare_transfer(const Size& extent);
    void prepare_launch(Launch& launch, bool is_starting);
    /// Gives better code to go on with, or null once the units have run out.
    const client::LoadedCode* run_groups(const client::LoadedCode& loaded, const Launch& launch,
                                         Units& source) const;
    uint64_t arena_for(const protocol::Code& code, const Launch& launch) const;
    bool can_go_on_with(const protocol::Code& code, const Launch& launch) const;
    Size local_size_for(const Range& range) const;

    bool has_code_ = false;
    client::Choice choice_;
    uint64_t arena_bytes_ = 0, started_at_ = 0;
    Allocation printf_buffer_;
    std::unique_ptr<Equipment> equipment_;
};

}  // namespace weftcl::host
