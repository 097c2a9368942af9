#include "devices/cuda/beacons.h"

namespace weftcl::cuda {
namespace {

constexpr size_t BEACON_PAGE_BYTES = 4096;
/// Loading the kernel takes a millisecond or more, which a few waits would not repay.
constexpr unsigned WISHES_TO_LOAD = 32;

constexpr char LIGHT_PTX[] = R"(
.version 8.1
.target sm_90
.address_size 64
.visible .entry light(.param .u64 beacon, .param .u64 value)
{
    .reg .b64 %address, %value;
    ld.param.b64 %address, [beacon];
    ld.param.b64 %value, [value];
    griddepcontrol.wait;
    st.relaxed.sys.global.b64 [%address], %value;
    ret;
}
)";

}  // namespace

Beacon& Beacons::add() {
    Lock lock(mutex_);
    if (unused_.empty()) {
        void* page = nullptr;
        context_.call(cu::allocate_pinned, &page, BEACON_PAGE_BYTES, 0u);
        unused_ = {static_cast<std::byte*>(page), BEACON_PAGE_BYTES};
    }
    return *new (std::exchange(unused_, unused_.subspan(ALIGNMENT)).data()) Beacon(0);
}

FunctionHandle Beacons::kernel() {
    if (!kernel_.load() && may_overlap_ && ++wishes_for_kernel_ == WISHES_TO_LOAD) {
        ModuleHandle module = nullptr;
        FunctionHandle function = nullptr;
        if (!context_.attempt(cu::load_module, &module, LIGHT_PTX, 0u, nullptr, nullptr))
            context_.attempt(cu::find_kernel, &function, module, "light");
        kernel_ = function;
    }
    return kernel_.load();
}

bool Beacons::light(Beacon& beacon, uint64_t value, StreamHandle stream, bool follows_long_kernel) {
    auto address = reinterpret_cast<Address>(&beacon);
    FunctionHandle function = follows_long_kernel ? kernel() : nullptr;
    if (!function) return !context_.attempt(cu::write_word, stream, address, value, 0u);
    LaunchConfiguration configuration{{1, 1, 1}, {1, 1, 1}, 0, stream, &OVERLAPS, 1};
    void* parameters[] = {&address, &value};
    return !context_.attempt(cu::launch, &configuration, function, parameters, nullptr);
}

}  // namespace weftcl::cuda
