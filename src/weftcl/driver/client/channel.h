// Requests to the service, which is started when the first is made, and again if it has gone.
//
// There is no thread here. Whoever waits for a reply reads the socket, and hands others theirs.
#pragma once

#include "client/wire.h"

namespace weftcl::client {

/// A stored executable that messages are about. Each run of the service is sent it once.
struct Adoption {
    const protocol::Blob& stored;
    /// The run that has it, counted from 1.
    uint64_t run = 0;
};

class Reply : Pinned {
public:
    /// Whether it has arrived or is lost. This reads the socket, and never waits.
    bool poll();
    /// Gives false if the wait was `interruptible`, and Ctrl-C has ended it.
    bool wait(bool interruptible = false);

    // These may be called once the reply has arrived or is lost.
    template <class T> std::optional<T> take() {
        T value;
        bool is_good = loss_.empty() && protocol::decode(std::exchange(fields_, {}), value);
        if (!is_good && loss_.empty()) loss_ = MALFORMED;
        return is_good ? std::optional(std::move(value)) : std::nullopt;
    }
    /// Why `take` gave nothing.
    const std::string& loss() const { return loss_; }

private:
    friend class Channel;
    static constexpr char MALFORMED[] =
        "the compiler's reply is malformed; was WeftCL updated while this program ran?";

    std::atomic<bool> is_settled_{false};
    std::string fields_, loss_;
};

/// A request is made this often before its loss is a failure: the service ends when it has been
/// idle for long, and programs close descriptors.
inline constexpr int ATTEMPTS = 2;

std::shared_ptr<Reply> send(std::string_view name, std::string_view fields, Adoption* about,
                            bool wants_reply);

template <class Request>
std::shared_ptr<Reply> ask(const Request& request, Adoption* about = nullptr) {
    return send(Request::NAME, protocol::encode(request), about, true);
}

template <class Request> void tell(const Request& request, Adoption* about = nullptr) {
    send(Request::NAME, protocol::encode(request), about, false);
}

/// Tells the run of the service that has the executable, if it still lives, to let go of it.
void release(const Adoption& adoption, const protocol::Release& message);

/// Starts the service, if this program has never used it before.
void start_service_for_newcomer();

}  // namespace weftcl::client
