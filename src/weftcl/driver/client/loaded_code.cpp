#include "client/loaded_code.h"

#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>

#include "client/debuggable.h"
#include "client/files.h"
#include "support/error.h"

namespace weftcl::client {
namespace {

#if defined(__x86_64__)
constexpr uint32_t RELATIVE = R_X86_64_RELATIVE;
constexpr std::array<uint32_t, 3> SYMBOLIC = {R_X86_64_64, R_X86_64_GLOB_DAT, R_X86_64_JUMP_SLOT};
#else
constexpr uint32_t RELATIVE = R_AARCH64_RELATIVE;
constexpr std::array<uint32_t, 3> SYMBOLIC = {R_AARCH64_ABS64, R_AARCH64_GLOB_DAT,
                                              R_AARCH64_JUMP_SLOT};
#endif

constexpr uint64_t MAX_SPAN_BYTES = uint64_t{1} << 32;
constexpr size_t MAX_NAME_BYTES = 200;

void require(bool holds, const char* otherwise) {
    if (!holds) fail(CL_OUT_OF_RESOURCES, "its code cannot be loaded: {}", otherwise);
}

void require_success(bool has_succeeded) {
    require(has_succeeded, has_succeeded ? "" : std::strerror(errno));
}

/// The tables of an ELF file. Whatever lies outside the bytes throws `Error`.
class Elf {
public:
    explicit Elf(std::string_view bytes) : bytes_(bytes) {
        require(bytes.starts_with(ELFMAG), "it is no ELF file");
        auto header = table<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr))[0];
        segments = table<Elf64_Phdr>(header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
        std::erase_if(segments, [](const Elf64_Phdr& each) { return each.p_type != PT_LOAD; });
        auto sections = table<Elf64_Shdr>(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
        for (const Elf64_Shdr& section : sections) {
            if (section.sh_type == SHT_DYNSYM && section.sh_link < sections.size()) {
                symbols = table<Elf64_Sym>(section.sh_offset, section.sh_size);
                const Elf64_Shdr& names = sections[section.sh_link];
                names_ = part(names.sh_offset, names.sh_size);
            } else if (section.sh_type == SHT_RELA && section.sh_flags & SHF_ALLOC) {
                for (const auto& each : table<Elf64_Rela>(section.sh_offset, section.sh_size))
                    relocations.push_back(each);
            }
        }
    }

    std::string_view part(uint64_t offset, uint64_t size) const {
        require(saturating_add(offset, size) <= bytes_.size(), "it is cut short");
        return bytes_.substr(offset, size);
    }

    std::string_view name_of(const Elf64_Sym& symbol) const {
        std::string_view rest = names_.substr(std::min<size_t>(symbol.st_name, names_.size()));
        return rest.substr(0, rest.find('\0'));
    }

    bool has_segment_with(uint64_t address, uint64_t size, uint32_t permission) const {
        return std::ranges::any_of(segments, [&](const Elf64_Phdr& segment) {
            return segment.p_flags & permission && address >= segment.p_vaddr &&
                   saturating_add(address, size) <= segment.p_vaddr + segment.p_memsz;
        });
    }

    std::vector<Elf64_Phdr> segments;
    std::vector<Elf64_Sym> symbols;
    std::vector<Elf64_Rela> relocations;

private:
    template <class T> std::vector<T> table(uint64_t offset, uint64_t size) const {
        std::string_view bytes = part(offset, size);
        std::vector<T> rows(size / sizeof(T));
        for (size_t n = 0; n < rows.size(); n++) rows[n] = load<T>(&bytes[n * sizeof(T)]);
        return rows;
    }

    std::string_view bytes_, names_;
};

/// LLVM turns block moves into calls, and on old processors also some arithmetic.
uintptr_t import(const std::string& name) {
    if (name == "memcpy") return reinterpret_cast<uintptr_t>(&::memcpy);
    if (name == "memmove") return reinterpret_cast<uintptr_t>(&::memmove);
    if (name == "memset") return reinterpret_cast<uintptr_t>(&::memset);
    if (name == "strlen") return reinterpret_cast<uintptr_t>(&::strlen);
    static void* const library = dlopen("libm.so.6", RTLD_NOW | RTLD_LOCAL);
    void* address = dlsym(library, name.c_str());
    require(address, format("undefined symbol {}", name).c_str());
    return reinterpret_cast<uintptr_t>(address);
}

/// The pages come from a file in memory, which systems that forbid making pages executable allow.
/// Its name tells profilers and debuggers which kernel they are in.
void map_segments(const Elf& elf, std::string_view name, std::byte* base, uint64_t page) {
    Descriptor file(
        memfd_create(format("weftcl:{}", name.substr(0, MAX_NAME_BYTES)).c_str(), MFD_CLOEXEC));
    require_success(file >= 0);
    for (const Elf64_Phdr& segment : elf.segments) {
        std::string_view content = elf.part(segment.p_offset, segment.p_filesz);
        if (segment.p_flags & PF_X) {
            uint64_t start = segment.p_vaddr - segment.p_vaddr % page;
            size_t length = segment.p_vaddr + content.size() - start;
            require_success(pwrite(file, content.data(), content.size(), off_t(segment.p_vaddr)) ==
                            ssize_t(content.size()));
            require_success(mmap(base + start, length, PROT_READ | PROT_EXEC,
                                 MAP_PRIVATE | MAP_FIXED, file, off_t(start)) != MAP_FAILED);
        } else {
            content.copy(reinterpret_cast<char*>(base + segment.p_vaddr), content.size());
        }
    }
}

void relocate(const Elf& elf, std::byte* base) {
    for (const Elf64_Rela& relocation : elf.relocations) {
        uint32_t type = ELF64_R_TYPE(relocation.r_info), index = ELF64_R_SYM(relocation.r_info);
        auto value = reinterpret_cast<uintptr_t>(base);
        if (type != RELATIVE) {
            require(contains(SYMBOLIC, type) && index < elf.symbols.size(), "unknown relocation");
            const Elf64_Sym& symbol = elf.symbols[index];
            value = symbol.st_shndx == SHN_UNDEF ? import(std::string(elf.name_of(symbol)))
                                                 : value + symbol.st_value;
        }
        require(elf.has_segment_with(relocation.r_offset, 8, PF_W), "a relocation is astray");
        store(base + relocation.r_offset, value + relocation.r_addend);
    }
}

/// The bytes that the segments span. They must come in order, and code on pages of its own.
uint64_t span_of(const Elf& elf, uint64_t page) {
    uint64_t end = 0;
    for (const Elf64_Phdr& segment : elf.segments) {
        bool is_code = segment.p_flags & PF_X;
        uint64_t start = is_code ? segment.p_vaddr - segment.p_vaddr % page : segment.p_vaddr;
        uint64_t stop = saturating_add(segment.p_vaddr, segment.p_memsz);
        require(start >= end && stop <= MAX_SPAN_BYTES && segment.p_filesz <= segment.p_memsz &&
                    !(is_code && segment.p_flags & PF_W),
                "its segments are astray");
        end = is_code ? round_up(stop, page) : stop;
    }
    return end;
}

}  // namespace

LoadedCode::~LoadedCode() {
    if (library)
        dlclose(library);
    else if (!memory.empty())
        munmap(memory.data(), memory.size());
}

void LoadedCode::map(std::string_view name) {
    Elf elf(code.image);
    uint64_t page = getpagesize(), size = span_of(elf, page);
    if (!code.debug_path.empty() && (library = open_for_debuggers(code))) {
        Dl_info found{};
        void* symbol = dlsym(library, code.symbol.c_str());
        require(symbol && dladdr(symbol, &found), "it has no entry point");
        entry = reinterpret_cast<Entry>(symbol);
        memory = {static_cast<std::byte*>(found.dli_fbase), size};
        return;
    }
    void* base = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require_success(base != MAP_FAILED);
    memory = {static_cast<std::byte*>(base), size};
    map_segments(elf, name, memory.data(), page);
    relocate(elf, memory.data());
    for (const Elf64_Sym& symbol : elf.symbols)
        if (elf.name_of(symbol) == code.symbol && elf.has_segment_with(symbol.st_value, 1, PF_X))
            entry = reinterpret_cast<Entry>(&memory[symbol.st_value]);
    require(entry, "it has no entry point");
}

}  // namespace weftcl::client
