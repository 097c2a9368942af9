#include "checking/findings.h"

#include <fnmatch.h>

#include "client/topics.h"
#include "client/wire.h"
#include "support/error.h"
#include "support/settings.h"
#include "support/sync.h"

namespace weftcl::checking {
namespace {

using Lines = std::vector<std::string>;

std::atomic<bool> has_reported{false};

protocol::Watch watch() { return {settings().check_log, settings().check_ignore}; }

template <class Reply, class Request> std::optional<Reply> ask(const Request& request) {
    auto answer = client::consult("findings", protocol::encode(std::tie(Request::NAME, request)));
    Reply reply;
    if (!answer || !protocol::decode(*answer, reply)) return std::nullopt;
    return reply;
}

void tell(const auto& request) {
    for (const std::string& line : ask<Lines>(request).value_or(Lines{})) say(line);
}

}  // namespace

std::shared_ptr<const protocol::Briefing> briefing_for(const std::string& kernel,
                                                       const std::string& sites) {
    using ByKernel = std::map<std::string, std::shared_ptr<const protocol::Briefing>>;
    static Mutex mutex;
    static Immortal<std::map<std::string, ByKernel>> known;
    {
        Lock lock(mutex);
        if (auto briefing = (*known)[sites][kernel]) return briefing;
    }
    auto reply = ask<protocol::Briefing>(protocol::Introduction{watch(), kernel, sites});
    if (!reply) fail(CL_OUT_OF_RESOURCES, "{} cannot be checked without the service", kernel);
    for (const std::string& line : reply->lines) say(line);
    Lock lock(mutex);
    return (*known)[sites][kernel] = std::make_shared<protocol::Briefing>(std::move(*reply));
}

void report(const protocol::Scene& scene, std::vector<protocol::Fault> faults) {
    has_reported = true;
    tell(protocol::Faults{watch(), scene, std::move(faults)});
}

void report_failed_call(std::string_view sentence) {
    tell(protocol::FailedCall{watch(), std::string(sentence)});
}

void sum_up() {
    if (has_reported && settings().check_log.empty()) tell(protocol::Farewell{watch()});
}

bool is_ignored(std::string_view kind, const std::string& kernel) {
    for (std::string_view rule : split(settings().check_ignore, ',')) {
        rule = trim(rule);
        size_t colon = std::min(rule.find(':'), rule.size());
        std::string pattern(rule.substr(std::min(colon + 1, rule.size())));
        bool is_named = pattern.empty() || fnmatch(pattern.c_str(), kernel.c_str(), 0) == 0;
        if (rule.substr(0, colon) == kind && is_named) return true;
    }
    return false;
}

}  // namespace weftcl::checking
