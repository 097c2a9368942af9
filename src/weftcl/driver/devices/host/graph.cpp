#include "devices/host/graph.h"

#include "devices/host/lost_writes.h"
#include "devices/host/pool.h"
#include "support/error.h"

namespace weftcl::host {

constexpr cl_int ABANDONED = CL_INVALID_OPERATION;

void CommandList::abandon_all() {
    // The nodes are leaked, because a thread of the parent may have been changing them.
    if (first) fault = ABANDONED;
    first = last = barrier = nullptr;
    length = 0;
    generation = fork_generation();
}

Node::Node(Ref<CommandList> list, Command&& command, Work&& work, bool is_timed)
    : command(std::move(command)),
      work(std::move(work)),
      list_(std::move(list)),
      is_timed_(is_timed) {
    if (is_timed) times_.queued = now_ns();
}

cl_int Node::status() {
    cl_int status = status_.load(std::memory_order_acquire);
    bool will_never_run = is_cancelled_.load(std::memory_order_relaxed) || is_parents();
    return status > 0 && will_never_run ? ABANDONED : status;
}

cl_int Node::wait() {
    if (!has_ended() && !help_until_ended(*this)) return INTERRUPTED;
    cl_int ending = status();
    if (ending < 0 || has_watchers_) {
        Lock lock(list_->mutex);  // `retire` posts the callbacks under this lock.
        list_->notice_fork();
        if (ending < 0) list_->fault = 0;
    }
    return ending;
}

void Node::sleep(uint64_t patience_ns) {
    has_sleeper_ = true;
    if (cl_int seen = status_; seen > 0) sleep_on(status_, seen, patience_ns);
}

void Node::cancel() {
    if (has_ended()) return;
    failure = ABANDONED;
    // A thread that starts the work after this sees the failure. One that has begun stops soon.
    while (seating.has_started && status_ > 0) sleep(FOREVER);
    is_cancelled_ = true;
}

void Node::watch(cl_int status, std::function<void(cl_int)> function) {
    Lock lock(list_->mutex);
    watchers_.push_back({status, std::move(function)});
    has_watchers_ = true;
    tell_watchers();
}

void Node::tell_watchers() {
    cl_int now = status_;
    if (now > 0 && is_parents()) now = ABANDONED;
    // Callbacks run in the order of the stages, and within a stage in the order of registration.
    for (cl_int stage : {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE})
        for (Watcher& watcher : watchers_)
            if (watcher.status == stage && now <= stage)
                post_callback([function = std::exchange(watcher.function, nullptr),
                               heard = now < 0 ? now : stage] { function(heard); });
    std::erase_if(watchers_, [](const Watcher& watcher) { return !watcher.function; });
}

void Node::set_status(cl_int status) {
    status_ = status;
    if (!has_watchers_) return;
    Lock lock(list_->mutex);
    tell_watchers();
}

void Node::set_manual() {
    is_manual_ = true;
    status_ = CL_SUBMITTED;
}

bool Node::end(cl_int status) {
    if (!is_manual_ || is_told_to_end_.exchange(true)) return false;
    failure = status;
    Unblocked unblocked;
    retire(unblocked);
    dispatch(unblocked);
    return true;
}

void Node::set_done(const Times& times) {
    times_ = times;
    status_.store(CL_COMPLETE, std::memory_order_release);
}

/// The caller holds the lock of `earlier`.
void Node::follow(Node& earlier, bool passes_failure) {
    earlier.dependents_.push_back({this, passes_failure});
    blockers_++;
}

bool Node::join(Waits waits, bool follows_all, bool is_barrier) {
    for (const Ref<Completion>& wait : waits) {
        if (wait->status() == CL_COMPLETE) continue;
        Ref<Task> task = wait->on_host();
        Node& earlier = static_cast<Node&>(*task);
        Lock lock(earlier.list_->mutex);
        if (cl_int status = earlier.status(); status > 0)
            follow(earlier, true);
        else if (status < 0)
            failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    hold();  // Until `retire`.
    begin_writes(command);
    CommandList& list = *list_;
    Lock lock(list.mutex);
    list.notice_fork();
    follows_all_ = follows_all;
    number_ = ++list.joined;
    list.length++;
    if (follows_all && list.last) blockers_++;
    if (!follows_all && list.barrier) follow(*list.barrier, false);
    if (is_barrier) list.barrier = this;
    older_ = list.last;
    (older_ ? older_->newer_ : list.first) = this;
    list.last = this;
    return --blockers_ == 0;
}

void Node::unblock(Unblocked& unblocked) {
    if (--blockers_ == 0) unblocked.push_back(this);
}

void Node::set_submitted() {
    if (is_timed_) times_.submitted = now_ns();
    if (cl_int fault = list_->fault; fault && !failure) failure = fault;
    set_status(CL_SUBMITTED);
}

void Node::set_running() {
    if (is_timed_) times_.started = now_ns();
    set_status(CL_RUNNING);
}

void Node::fail_with_current_error() {
    Error error = current_error();
    // The call that queued the command has returned, so no other way leads to the user.
    if (failure.exchange(error.status) == 0 && !error.sentence.empty()) say(error.sentence);
}

void Node::leave_list(Unblocked& unblocked) {
    CommandList& list = *list_;
    (older_ ? older_->newer_ : list.first) = newer_;
    (newer_ ? newer_->older_ : list.last) = older_;
    list.length--;
    if (list.barrier == this) list.barrier = nullptr;
    if (failure == CL_OUT_OF_RESOURCES || failure == CL_OUT_OF_HOST_MEMORY)
        list.fault = failure.load();
    if (!older_ && newer_ && newer_->follows_all_) newer_->unblock(unblocked);
}

void Node::retire(Unblocked& unblocked) {
    if (is_parents()) return;  // A native kernel has forked.
    if (is_timed_) times_.ended = now_ns();
    end_writes(command);
    command.emplace<Marker>();  // An event must not keep buffers alive.
    cl_int ending = failure;
    {
        Lock lock(list_->mutex);
        if (!is_manual_) leave_list(unblocked);
        status_ = ending;
        if (has_watchers_) tell_watchers();
        for (auto [dependent, passes_failure] : dependents_) {
            if (dependent->is_parents()) continue;
            if (ending && passes_failure)
                dependent->failure = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
            dependent->unblock(unblocked);
        }
        dependents_.clear();
    }
    if (has_sleeper_) wake_all(status_);
    if (!is_manual_) let_go();
}

Ref<Task> manual_task() {
    Command nothing;
    Ref<Node> node = make<Node>(make<CommandList>(), Marker{}, Work(nothing, 1), false);
    node->set_manual();
    return node;
}

}  // namespace weftcl::host
