// The one exception that becomes an OpenCL error code.
#pragma once

#include "generated/opencl.h"
#include "support/text.h"

namespace weftcl {

/// A status, and a sentence that names the argument and the limit.
struct Error {
    cl_int status;
    std::string sentence;
};

[[noreturn]] void fail_list(cl_int status, std::string_view pattern,
                            std::initializer_list<Shown> values);

/// Throws an `Error`, whose sentence is formatted as by `format`.
template <class... Values>
[[noreturn, gnu::cold, gnu::noinline]] void fail(cl_int status, std::string_view pattern,
                                                 const Values&... values) {
    fail_list(status, pattern, {Shown(values)...});
}

/// The exception that is being handled, whatever its type. Call this only inside `catch`.
Error current_error();

}  // namespace weftcl
