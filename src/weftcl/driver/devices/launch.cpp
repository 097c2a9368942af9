#include "devices/launch.h"

#include "generated/layouts.h"

namespace weftcl {

uint64_t Launch::write_sizes(const Size& local_size) {
    namespace layout = protocol::launch;
    Size groups;
    for (size_t d = 0; d < 3; d++) {
        uint64_t size = range.global_size[d];
        groups[d] = size <= local_size[d] ? 1 : divide_up(size, local_size[d]);
    }
    store(&block[layout::GLOBAL_SIZE], range.global_size);
    store(&block[layout::LOCAL_SIZE], local_size);
    store(&block[layout::GLOBAL_OFFSET], range.offset);
    store(&block[layout::GROUP_COUNT], groups);
    store(&block[layout::WORK_DIM], uint64_t(range.dimensions));
    store(&block[layout::LOCAL_ARGUMENT_BYTES], local_argument_bytes);
    return volume(groups);
}

}  // namespace weftcl
