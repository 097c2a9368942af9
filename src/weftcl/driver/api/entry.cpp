#include "api/entry.h"

#include "api/checks.h"
#include "checking/findings.h"
#include "core/context.h"

namespace weftcl::api {

cl_int report_failure(const char* function, const void* first) {
    Error error = current_error();
    if (error.sentence.empty()) return error.status;  // It is an answer, and no mistake.
    try {
        std::string sentence =
            format("{}: {} ({})", function, error.sentence, name_of(names::Status, error.status));
        // Programs probe with queries, so those that fail are no findings.
        bool is_query = std::string_view(function).starts_with("clGet");
        if (!settings().log.empty())
            say(sentence);
        else if (!settings().check.empty() && !is_query)
            checking::report_failed_call(sentence);
        if (Ref<Object> object = find_any(first); object && object->owning_context())
            object->owning_context()->report_error(sentence);
    } catch (const std::bad_alloc&) {
        return error.status;
    }
    return error.status;
}

}  // namespace weftcl::api
