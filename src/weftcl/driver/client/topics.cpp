#include "client/topics.h"

#include "client/channel.h"
#include "support/text.h"

namespace weftcl::client {

std::optional<std::string> consult(std::string_view topic, std::string_view payload) {
    protocol::Consult request{std::string(topic), std::string(payload)};
    std::string failure;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        std::shared_ptr<Reply> reply = ask(request);
        reply->wait();
        std::optional<protocol::Advice> advice = reply->take<protocol::Advice>();
        if (advice && advice->failure.empty()) return std::move(advice->payload);
        failure = advice ? advice->failure : reply->loss();
        if (advice) break;
    }
    say(failure);
    return std::nullopt;
}

}  // namespace weftcl::client
