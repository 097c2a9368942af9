// Functions of the driver that no OpenCL call reaches with every input; see internals.py.
#include "devices/host/grouping.h"
#include "devices/printf.h"
#include "support/machine.h"

using namespace weftcl;

#pragma GCC visibility push(default)
extern "C" {

void free_local_size(const Size* size, const Size* tile, unsigned threads, Size* local) {
    *local = host::free_local_size(*size, *tile, threads);
}

void spread_local_size(const Size* size, const Size* tile, unsigned threads, Size* local) {
    *local = host::spread_local_size(*size, *tile, threads);
}

void dividing_local_size(const Size* size, const Size* tile, unsigned threads, Size* local) {
    *local = host::dividing_local_size(*size, (*tile)[0], threads);
}

void limits_under(const char* root, Size* limits) {
    *limits = {limit_cores(64, root), usable_memory(root)};
}

size_t render_printf(const char* pattern, const char** forms, const char* records, size_t bytes,
                     char* out, size_t room) {
    protocol::Code code;
    auto& [call_pattern, call_forms] = code.printf_calls.emplace_back();
    call_pattern = pattern;
    while (*forms) call_forms.emplace_back(*forms++);
    return render_records(code, std::as_bytes(std::span(records, bytes))).copy(out, room);
}
}
