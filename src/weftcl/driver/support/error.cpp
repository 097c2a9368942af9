#include "support/error.h"

namespace weftcl {

void fail_list(cl_int status, std::string_view pattern, std::initializer_list<Shown> values) {
    throw Error{status, format_list(pattern, values)};
}

Error current_error() {
    try {
        throw;
    } catch (const Error& error) {
        return error;
    } catch (const std::bad_alloc&) {
        return {CL_OUT_OF_HOST_MEMORY, "out of memory"};  // Short enough to need none.
    } catch (const std::length_error&) {
        return {CL_OUT_OF_HOST_MEMORY, "out of memory"};
    } catch (const std::exception& error) {
        return {CL_OUT_OF_RESOURCES, format("internal error: {}", error.what())};
    }
}

}  // namespace weftcl
