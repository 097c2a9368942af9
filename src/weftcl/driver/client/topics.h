// Messages for the parts of the service that put findings and profiles into words.
#pragma once

namespace weftcl::client {

// Gives `payload` to `handle(payload: bytes) -> bytes` in the module `weftcl.service.TOPIC`, and
// waits for the answer. The module keeps its state for as long as this process runs. If the service
// fails, that is said on standard error and there is no answer.
std::optional<std::string> consult(std::string_view topic, std::string_view payload);

}  // namespace weftcl::client
