// What surrounds each call from the program. The generated entry points use it.
//
// A function of this folder takes the C arguments less `errcode_ret`, returns what the call makes,
// and throws an `Error` if the call fails.
#pragma once

#include "core/instruments.h"
#include "generated/functions.h"
#include "support/error.h"
#include "support/settings.h"
#include "support/sync.h"

namespace weftcl::api {

/// Gives the status of the exception that is being handled, and tells its sentence to all who have
/// asked. `first` is the call's first argument, if that is a handle.
cl_int report_failure(const char* function, const void* first);

/// For a call that fails and still returns an object: clLinkProgram leaves a log in it.
struct ErrorWithResult : Error {
    void* result;
};

template <class Body> cl_int for_status(const char* function, const void* first, Body body) {
    try {
        body();
        return CL_SUCCESS;
    } catch (...) {
        return report_failure(function, first);
    }
}

template <class Body>
auto for_result(const char* function, const void* first, cl_int* errcode, Body body) {
    using Result = decltype(body());
    Result result = nullptr;
    cl_int status = CL_SUCCESS;
    try {
        result = body();
    } catch (const ErrorWithResult& error) {
        result = static_cast<Result>(error.result);
        status = report_failure(function, first);
    } catch (...) {
        status = report_failure(function, first);
    }
    if (errcode) *errcode = status;
    return result;
}

/// Puts a call that queues, waits or builds into the profile, if there is one.
class ProfiledCall : Pinned {
public:
    explicit ProfiledCall(const char* function)
        : function_(function), start_ns_(settings().profile.empty() ? 0 : now_ns()) {}
    ~ProfiledCall() {
        if (start_ns_) profiling::note_call(function_, start_ns_);
    }

private:
    const char* function_;
    uint64_t start_ns_;
};

/// The functions that `clGetExtensionFunctionAddress` knows. The last has no name.
struct NamedFunction {
    const char* name;
    void* address;
};
extern const NamedFunction extension_functions[];

/// Where clIcdGetPlatformIDsKHR was called from.
extern thread_local const void* loader_address;

}  // namespace weftcl::api
