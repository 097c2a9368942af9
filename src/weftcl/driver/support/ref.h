// Shared ownership, with the count inside the object.
#pragma once

#include "support/basics.h"

namespace weftcl {

/// The base of what `Ref` shares. Make such objects with `make`.
class Counted : Pinned {
public:
    virtual ~Counted() = default;

    void hold() const { holds_.fetch_add(1, std::memory_order_relaxed); }
    void let_go() const {
        if (holds_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
    }
    /// Whether the caller's reference is the only one.
    bool is_unshared() const { return holds_.load(std::memory_order_acquire) == 1; }

private:
    mutable std::atomic<uint32_t> holds_{1};
};

/// Owns one count of an object that has `hold` and `let_go`. It may be null.
template <class T> class Ref {
public:
    Ref() = default;
    Ref(std::nullptr_t) {}
    /// Shares an object that is known to be alive.
    explicit Ref(T* object) : object_(object) {
        if (object_) object_->hold();
    }
    Ref(const Ref& other) : Ref(other.object_) {}
    Ref(Ref&& other) noexcept : object_(other.leak()) {}
    template <class U>
        requires std::is_convertible_v<U*, T*>
    Ref(Ref<U> other) : object_(other.leak()) {}
    ~Ref() {
        if (object_) object_->let_go();
    }
    Ref& operator=(Ref other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }

    /// Takes over a count that the caller owns.
    static Ref adopt(T* object) {
        Ref ref;
        ref.object_ = object;
        return ref;
    }
    /// Hands the count to the caller.
    T* leak() { return std::exchange(object_, nullptr); }

    T* get() const { return object_; }
    T& operator*() const { return *object_; }
    T* operator->() const { return object_; }
    explicit operator bool() const { return object_ != nullptr; }
    bool operator==(const Ref&) const = default;
    bool operator==(const T* other) const { return object_ == other; }

private:
    T* object_ = nullptr;
};

template <class T, class... Arguments> Ref<T> make(Arguments&&... arguments) {
    return Ref<T>::adopt(new T(std::forward<Arguments>(arguments)...));
}

}  // namespace weftcl
