#include "devices/cpu/description.h"

#include <sys/utsname.h>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "generated/processors.h"
#include "support/machine.h"
#include "support/settings.h"
#include "support/text.h"

namespace weftcl::cpu {
namespace {

/// A field of the first processor in /proc/cpuinfo. The kernel is slow to list them all.
std::string_view cpu_info(std::string_view field) {
    static Immortal<std::string> start(read_system_file("/proc/cpuinfo", 512));
    for (std::string_view line : split(*start, '\n')) {
        size_t colon = line.find(':');
        if (colon != std::string_view::npos && trim(line.substr(0, colon)) == field)
            return trim(line.substr(colon + 1));
    }
    return {};
}

uint32_t clock_mhz() {
    if (uint64_t khz = read_system_number("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"))
        return (khz + 500) / 1000;
    std::string_view mhz = cpu_info("cpu MHz");
    return parse_number(mhz.substr(0, mhz.find('.'))).value_or(0);
}

/// The processor is asked itself, because under Valgrind /proc/cpuinfo tells of another.
void describe_vectors(Facts& facts) {
#if defined(__x86_64__)
    constexpr unsigned SAVES_YMM = 0x06, SAVES_ZMM = 0xE6;
    // The compiler's table of machines asks for the same features.
    constexpr unsigned AVX512 = bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL;
    unsigned unused = 0, basic = 0, later = 0, saved = 0;
    __get_cpuid(1, &unused, &unused, &basic, &unused);
    __get_cpuid_count(7, 0, &unused, &later, &unused, &unused);
    if (basic & bit_OSXSAVE) __asm__("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    bool has_avx = basic & bit_AVX && (saved & SAVES_YMM) == SAVES_YMM;
    bool has_avx512 = (later & AVX512) == AVX512 && (saved & SAVES_ZMM) == SAVES_ZMM;
    facts.vector_bytes = has_avx512 ? 64 : has_avx && later & bit_AVX2 ? 32 : 16;
    facts.has_fma = has_avx && basic & bit_FMA;
    for (const Model& model : X86_MODELS)
        if (model.name == settings().cpu) {
            facts.vector_bytes = model.vector_bytes;
            facts.has_fma = model.has_fma;
        }
#else
    facts.vector_bytes = 16;
    facts.has_fma = true;
#endif
    facts.lanes = facts.vector_bytes / 4;
}

uint32_t pci_vendor(std::string_view vendor) {
    if (vendor == "GenuineIntel") return 0x8086;
    if (vendor == "AuthenticAMD") return 0x1022;
    return vendor == "ARM" ? 0x13B5 : 0;
}

Facts describe() {
    constexpr uint64_t ITEMS = protocol::launch::MAX_GROUP_ITEMS;
    uint64_t memory = usable_memory();
    std::string_view vendor = cpu_info("vendor_id").empty() ? "ARM" : cpu_info("vendor_id");
    Facts facts{
        .vendor = std::string(vendor),
        .vendor_id = pci_vendor(vendor),
        .compute_units = settings().threads ? uint32_t(settings().threads) : usable_cores(),
        .clock_mhz = clock_mhz(),
        .memory_bytes = memory,
        .max_allocation_bytes = memory / 2,
        .max_constant_bytes = std::min<uint64_t>(memory / 2, 128 << 20),
        .cache_bytes = last_cache().bytes,
        .cache_line_bytes = last_cache().line_bytes,
        .local_bytes = 512 << 10,
        .max_argument_bytes = 4096,
        .max_group_items = ITEMS,
        .max_local_size = {ITEMS, ITEMS, ITEMS},
        .sub_group_size = protocol::launch::SUB_GROUP_SIZE,
        .features = &protocol::features::CPU,
        .svm_capabilities = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER |
                            CL_DEVICE_SVM_ATOMICS,
    };
    // The checker knows no bounds for memory from malloc, and would refuse every access to it.
    if (settings().check.empty()) facts.svm_capabilities |= CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
    describe_vectors(facts);
    return facts;
}

}  // namespace

std::string model_name() {
    if (std::string_view name = cpu_info("model name"); !name.empty()) return std::string(name);
    utsname system{};
    uname(&system);
    return format("{} CPU", system.machine);
}

const Facts& whole_facts() {
    static Immortal<Facts> facts(describe());
    return *facts;
}

}  // namespace weftcl::cpu
