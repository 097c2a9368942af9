// Small types and arithmetic that every part uses.
#pragma once

#include "support/standard.h"

namespace weftcl {

using Size = std::array<uint64_t, 3>;
using Bytes = std::span<const std::byte>;

/// Of buffers, launch blocks and arenas. It is also two cache lines, which are fetched together.
inline constexpr size_t ALIGNMENT = 128;

constexpr uint64_t volume(const Size& size) { return size[0] * size[1] * size[2]; }
constexpr uint64_t divide_up(uint64_t a, uint64_t b) { return a / b + (a % b != 0); }
constexpr uint64_t round_up(uint64_t value, uint64_t step) { return divide_up(value, step) * step; }

/// These two saturate, so that a program's absurd size fails the test that follows.
constexpr uint64_t saturating_add(uint64_t a, uint64_t b) {
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}
constexpr uint64_t saturating_multiply(uint64_t a, uint64_t b) {
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/// Reads and writes memory of any alignment.
template <class T> T load(const void* from) {
    T value;
    std::memcpy(&value, from, sizeof value);
    return value;
}
template <class T> void store(void* to, const T& value) { std::memcpy(to, &value, sizeof value); }

template <class Range, class T> bool contains(const Range& range, const T& value) {
    return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

/// Makes one visitor for `std::visit` of several lambdas.
template <class... Cases> struct Match : Cases... {
    using Cases::operator()...;
};
template <class... Cases> Match(Cases...) -> Match<Cases...>;

/// A base for classes whose objects stay where they were made.
struct Pinned {
    Pinned() = default;
    Pinned(const Pinned&) = delete;
    Pinned& operator=(const Pinned&) = delete;
};

/// Calls a function when the scope ends.
template <class Function> class AtExit : Pinned {
public:
    explicit AtExit(Function function) : function_(std::move(function)) {}
    ~AtExit() { function_(); }

private:
    Function function_;
};

/// A static that is never destroyed: programs call OpenCL from their own exit handlers.
template <class T> class Immortal : Pinned {
public:
    template <class... Arguments> explicit Immortal(Arguments&&... arguments) {
        new (storage_) T(std::forward<Arguments>(arguments)...);
    }
    T& operator*() { return *std::launder(reinterpret_cast<T*>(storage_)); }
    T* operator->() { return &**this; }

private:
    alignas(T) std::byte storage_[sizeof(T)];
};

}  // namespace weftcl
