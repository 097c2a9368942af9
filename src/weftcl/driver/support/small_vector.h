// A vector that needs no allocation while it is short, for what each launch makes.
#pragma once

#include "support/basics.h"

namespace weftcl {

template <class T, size_t INLINE> class SmallVector {
public:
    SmallVector() {}  // NOLINT(modernize-use-equals-default): that would zero `inline_`.
    SmallVector(std::initializer_list<T> items) { append({items.begin(), items.size()}); }
    explicit SmallVector(std::span<const T> items) { append(items); }
    SmallVector(const SmallVector& other) { append(other); }
    SmallVector(SmallVector&& other) noexcept { take(other); }
    ~SmallVector() { clear(); }
    SmallVector& operator=(SmallVector other) noexcept {
        clear();
        take(other);
        return *this;
    }

    size_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    T* data() { return items_; }
    const T* data() const { return items_; }
    T* begin() { return items_; }
    T* end() { return items_ + size_; }
    const T* begin() const { return items_; }
    const T* end() const { return items_ + size_; }
    T& operator[](size_t index) { return items_[index]; }
    const T& operator[](size_t index) const { return items_[index]; }
    bool operator==(const SmallVector& other) const {
        return std::equal(begin(), end(), other.begin(), other.end());
    }

    void push_back(T item) {
        reserve(size_ + 1);
        new (items_ + size_++) T(std::move(item));
    }
    void append(std::span<const T> items) {
        reserve(size_ + items.size());
        std::uninitialized_copy(items.begin(), items.end(), end());
        size_ += items.size();
    }
    /// New items are zero.
    void resize(size_t size) {
        reserve(size);
        if (size > size_) std::uninitialized_value_construct(end(), items_ + size);
        if (size < size_) std::destroy(items_ + size, end());
        size_ = size;
    }
    void clear() {
        std::destroy(begin(), end());
        if (capacity_ > INLINE) ::operator delete(items_);
        items_ = reinterpret_cast<T*>(inline_);
        size_ = 0;
        capacity_ = INLINE;
    }

private:
    void reserve(size_t wanted) {
        if (wanted <= capacity_) return;
        size_t size = size_, capacity = std::max<size_t>(wanted, 2 * size);
        T* items = static_cast<T*>(::operator new(capacity * sizeof(T)));
        std::uninitialized_move(begin(), end(), items);
        clear();
        items_ = items;
        size_ = size;
        capacity_ = capacity;
    }
    void take(SmallVector& other) {
        if (other.capacity_ > INLINE) {
            items_ = other.items_;
            size_ = std::exchange(other.size_, 0);
            capacity_ = std::exchange(other.capacity_, INLINE);
        } else {
            std::uninitialized_move(other.begin(), other.end(), items_);
            size_ = other.size_;
        }
        other.clear();
    }

    T* items_ = reinterpret_cast<T*>(inline_);
    uint32_t size_ = 0, capacity_ = INLINE;
    alignas(T) std::byte inline_[INLINE * sizeof(T)];
};

}  // namespace weftcl
