#include "devices/cuda/facts.h"

#include "devices/cuda/grids.h"
#include "support/machine.h"

namespace weftcl::cuda {
namespace {

using protocol::grid::MAX_THREADS;
using protocol::grid::WARP_SIZE;

/// The driver compiles PTX for any later GPU as well.
constexpr int ARCHITECTURES[] = {90, 89, 86, 80, 75, 70};

constexpr std::pair<cl_uint, Attribute> QUERIES[] = {
    {CL_DEVICE_ERROR_CORRECTION_SUPPORT, Attribute::ECC},
    {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, Attribute::MAJOR},
    {CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, Attribute::MINOR},
    {CL_DEVICE_REGISTERS_PER_BLOCK_NV, Attribute::REGISTERS_PER_BLOCK},
    {CL_DEVICE_GPU_OVERLAP_NV, Attribute::OVERLAP},
    {CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, Attribute::KERNEL_TIMEOUT},
    {CL_DEVICE_INTEGRATED_MEMORY_NV, Attribute::INTEGRATED},
    {CL_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT_NV, Attribute::COPY_ENGINES},
    {CL_DEVICE_PCI_BUS_ID_NV, Attribute::PCI_BUS},
    {CL_DEVICE_PCI_DOMAIN_ID_NV, Attribute::PCI_DOMAIN},
};

std::map<cl_uint, std::string> vendor_queries(const Context& context) {
    std::map<cl_uint, std::string> answers;
    auto answer = [&](cl_uint query, cl_uint value) {
        answers[query].assign(reinterpret_cast<const char*>(&value), sizeof value);
    };
    for (auto [query, attribute] : QUERIES) answer(query, context.ask(attribute));
    answer(CL_DEVICE_WARP_SIZE_NV, WARP_SIZE);
    // The low three bits are the function.
    answer(CL_DEVICE_PCI_SLOT_ID_NV, context.ask(Attribute::PCI_DEVICE) << 3);
    std::string uuid(UUID_BYTES, '\0');
    if (cu::device_uuid(uuid.data(), context.device) == 0) answers[CL_DEVICE_UUID_KHR] = uuid;
    return answers;
}

}  // namespace

protocol::Target target_of(const Card& card) {
    auto is_supported = [&](int architecture) { return architecture <= card.capability; };
    int architecture =
        *std::find_if(std::begin(ARCHITECTURES), std::end(ARCHITECTURES), is_supported);
    return {"nvptx64-nvidia-cuda", format("sm_{}", architecture), {"+ptx81"}};
}

Facts facts_of(const Card& card) {
    const Context& context = card.context;
    size_t memory = 0;
    context.call(cu::device_memory, &memory, context.device);
    // Each buffer has address space on the host too, which Linux refuses past what it could fill.
    uint64_t largest = std::min<uint64_t>(memory, usable_memory() / 2);
    // Without this, as under WSL, the host may not touch managed memory while any kernel runs.
    bool has_svm = context.ask(Attribute::CONCURRENT_MANAGED_ACCESS);
    return {
        .vendor = "NVIDIA Corporation",
        .vendor_id = 0x10DE,
        .compute_units = uint32_t(card.multiprocessors),
        .clock_mhz = uint32_t(context.ask(Attribute::CLOCK_KHZ) / 1000),
        .memory_bytes = memory,
        .max_allocation_bytes = largest,
        .max_constant_bytes = std::min<uint64_t>(largest, 128 << 20),
        .cache_bytes = uint64_t(context.ask(Attribute::L2_BYTES)),
        .cache_line_bytes = 128,
        .local_bytes = uint64_t(context.ask(Attribute::MOST_SHARED_BYTES)),
        .max_argument_bytes = 4096,
        .max_group_items = MAX_THREADS,
        .max_local_size = {MAX_THREADS, MAX_THREADS, MAX_THREADS_DEEP},
        .sub_group_size = WARP_SIZE,
        .lanes = WARP_SIZE,
        .vector_bytes = 1,
        .has_fma = true,
        .features = has_svm ? &protocol::features::CUDA : &protocol::features::CUDA_WITHOUT_SVM,
        .svm_capabilities =
            has_svm ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0,
        .extra_queries = vendor_queries(context),
    };
}

}  // namespace weftcl::cuda
