#include "client/channel.h"

#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include "client/cache.h"
#include "client/connection.h"
#include "support/error.h"
#include "support/machine.h"
#include "support/settings.h"
#include "support/sync.h"
#include "support/threads.h"

namespace weftcl::client {
namespace {

/// A waiter looks up this often, for an interrupt or for a socket that was closed under it.
constexpr uint64_t SLICE_NS = Interrupts::SLICE_NS;

/// The first argument tells apart the programs of one interpreter.
const std::string& command_key() {
    auto find = [] {
        std::string line = read_system_file("/proc/self/cmdline");
        size_t end = line.find('\0', line.find('\0') + 1);
        return cache::key("command", protocol::Blob(line.substr(0, end)));
    };
    static Immortal<std::string> key(find());
    return *key;
}

protocol::Hello make_hello() {
    return {.version = driver_version(),
            .process = uint64_t(getpid()),
            .cores = usable_cores(),
            .memory_bytes = usable_memory(),
            .mode = mode(),
            .cache_folders = cache::folders(),
            .cache_bytes = settings().cache_mib << 20,
            .build_seconds = settings().build_seconds,
            .profile_file = settings().profile,
            .dump_folder = settings().dump,
            .command_key = command_key()};
}

}  // namespace

class Channel {
public:
    static Channel& instance() {
        static Immortal<Channel> channel;
        return *channel;
    }

    /// A forked child gets a service of its own. The lock is taken after every other handler's,
    /// because this is registered before them.
    [[gnu::constructor(102)]] static void prepare_for_forks() {
        pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                       [] {
                           instance().has_reader_ = false;
                           instance().disconnect("the process has forked");
                           instance().mutex_.unlock();
                       });
    }

    std::shared_ptr<Reply> send(std::string_view name, std::string_view fields, Adoption* about,
                                bool wants_reply) {
        Lock lock(mutex_);
        auto reply = std::make_shared<Reply>();
        uint64_t ticket = wants_reply ? ++last_ticket_ : 0;
        try {
            if (!is_connected()) connect();
        } catch (const Error& error) {
            settle(*reply, "", error.sentence);
            return reply;
        }
        if (wants_reply) awaited_[ticket] = reply;
        if (about && std::exchange(about->run, run_) != run_) tell(protocol::Adopt{about->stored});
        write(ticket, name, fields);
        return reply;
    }

    void release(const Adoption& adoption, const protocol::Release& message) {
        Lock lock(mutex_);
        if (connection_ && adoption.run == run_) tell(message);
    }

    void start() {
        Lock lock(mutex_);
        try {
            if (!connection_) connect();
        } catch (const Error&) {
            return;  // The first build will say why.
        }
    }

    void poll() {
        if (!mutex_.try_lock()) return;
        AtExit unlock([this] { mutex_.unlock(); });
        if (!has_reader_) read();
    }

    /// One waiter at a time sleeps on the socket. Were another to read meanwhile, it could take the
    /// bytes that were to wake the first.
    void wait_briefly(const Reply& reply) {
        Lock lock(mutex_);
        if (reply.is_settled_) return;
        if (has_reader_) return changed_.wait(mutex_, SLICE_NS);
        pollfd socket{.fd = connection_->descriptor(), .events = POLLIN};
        has_reader_ = true;
        {
            Unlock unlock(mutex_);
            ::poll(&socket, 1, SLICE_NS / 1'000'000);
        }
        has_reader_ = false;
        read();
        changed_.notify_all();
    }

private:
    bool is_connected() {
        if (!has_reader_) read();
        return connection_.has_value();
    }

    void connect() {
        connection_.emplace();
        run_++;
        tell(make_hello());
    }

    template <class Request> void tell(const Request& request) {
        write(0, Request::NAME, protocol::encode(request));
    }

    void write(uint64_t ticket, std::string_view name, std::string_view fields) {
        std::string message = protocol::encode(std::tuple(ticket, name, false));
        message.pop_back();  // The fields take the place of that last item.
        message += fields;
        if (connection_ && connection_->send(message)) return;
        if (connection_) connection_->receive();
        disconnect(connection_ ? connection_->obituary() : last_loss_);
    }

    void read() {
        if (!connection_) return;
        bool is_alive = connection_->receive();
        while (std::optional<std::string> message = connection_->input.next_message()) {
            protocol::Decoder decoder(*message);
            uint64_t ticket = 0;
            if (decoder.read_tuple() != 2 || !decoder.read(ticket))
                return disconnect(Reply::MALFORMED);
            if (auto awaited = awaited_.extract(ticket))
                settle(*awaited.mapped(), decoder.rest(), "");
        }
        if (!is_alive) disconnect(connection_->obituary());
    }

    void disconnect(std::string reason) {
        connection_.reset();
        for (auto& [ticket, reply] : std::exchange(awaited_, {})) settle(*reply, "", reason);
        last_loss_ = std::move(reason);
        changed_.notify_all();
    }

    static void settle(Reply& reply, std::string_view fields, std::string_view loss) {
        reply.fields_ = fields;
        reply.loss_ = loss;
        reply.is_settled_ = true;
    }

    Mutex mutex_;
    Condition changed_;
    std::optional<Connection> connection_;
    std::map<uint64_t, std::shared_ptr<Reply>> awaited_;
    std::string last_loss_;
    uint64_t run_ = 0, last_ticket_ = 0;
    bool has_reader_ = false;
};

bool Reply::poll() {
    if (!is_settled_) Channel::instance().poll();
    return is_settled_;
}

bool Reply::wait(bool interruptible) {
    std::optional<Interrupts> interrupts;
    if (interruptible) interrupts.emplace();
    while (true) {
        Channel::instance().wait_briefly(*this);
        if (is_settled_) return true;
        if (interrupts && interrupts->happened()) return false;
    }
}

std::shared_ptr<Reply> send(std::string_view name, std::string_view fields, Adoption* about,
                            bool wants_reply) {
    return Channel::instance().send(name, fields, about, wants_reply);
}

void release(const Adoption& adoption, const protocol::Release& message) {
    Channel::instance().release(adoption, message);
}

void start_service_for_newcomer() {
    static std::atomic<bool> has_looked{false};
    if (!has_looked.exchange(true) && !cache::read<bool>(command_key()))
        Channel::instance().start();
}

}  // namespace weftcl::client
