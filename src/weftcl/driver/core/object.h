// Handles and reference counts.
//
// A handle is the address of a cell. Cells are never freed, and they hold the count, so looking one
// up is safe even while another thread releases its object.
#pragma once

#include "support/error.h"
#include "support/ref.h"
#include "support/sync.h"
#include "support/threads.h"

namespace weftcl {

class Context;

/// Loaders find a driver's functions through the first word of a handle.
extern const void* const dispatch_table[];

/// What the objects of one class have in common.
struct ObjectKind {
    /// From 1 to 255, and different for each class.
    uint8_t id;
    const char* noun;
    cl_int invalid;
};

class Object;

struct alignas(64) Cell {
    static constexpr uint64_t HOLDS = 0xFFFF'FFFF;
    static constexpr int KIND_SHIFT = 56;

    /// Null if `handle` is not the address of a cell.
    static Cell* at(const void* handle);

    /// Takes a hold, if the object lives and its state has the bits `wanted` under `mask`.
    bool try_hold(uint64_t mask, uint64_t wanted) {
        uint64_t seen = state.load(std::memory_order_relaxed);
        while ((seen & mask) == wanted && (seen & HOLDS))
            if (state.compare_exchange_weak(seen, seen + 1, std::memory_order_acquire)) return true;
        return false;
    }

    const void* dispatch;
    /// From the top: the kind's id, the number of objects that the cell has had, and the holds.
    std::atomic<uint64_t> state;
    Object* object;
    Cell* next_free;
    unsigned shard;
};

/// Lives while the program holds a reference, or a `Ref` holds it. Make one with `create`.
class Object : Pinned {
public:
    Object();
    virtual ~Object();

    void hold() const { cell_->state.fetch_add(1, std::memory_order_relaxed); }
    void let_go() const {
        if ((cell_->state.fetch_sub(1, std::memory_order_acq_rel) & Cell::HOLDS) == 1) delete this;
    }

    /// clRetain* and clRelease*. The caller has a hold of its own.
    void retain();
    void release(const ObjectKind& kind);
    cl_uint reference_count() const { return std::max(references_.load(), 1u); }

    /// Whose callback hears of errors in calls on this object.
    virtual Context* owning_context() { return nullptr; }

    Cell* cell() const { return cell_; }
    /// Makes the handle valid, with one hold.
    void publish(const ObjectKind& kind);

private:
    Cell* const cell_;
    std::atomic<uint32_t> references_{0};
};

template <class T, class... Arguments> Ref<T> create(Arguments&&... arguments) {
    T* object = new T(std::forward<Arguments>(arguments)...);
    object->publish(T::KIND);
    return Ref<T>::adopt(object);
}

template <class T> typename T::Handle handle_of(const T* object) {
    return object ? reinterpret_cast<typename T::Handle>(object->cell()) : nullptr;
}

/// Gives the program its first reference to a new object.
template <class T> typename T::Handle hand_out(const Ref<T>& object) {
    object->retain();
    return handle_of(object.get());
}

/// Null unless `handle` is that of a living T.
template <class T> Ref<T> try_find(const void* handle) {
    Cell* cell = Cell::at(handle);
    constexpr uint64_t MASK = uint64_t(0xFF) << Cell::KIND_SHIFT;
    if (!cell || !cell->try_hold(MASK, uint64_t(T::KIND.id) << Cell::KIND_SHIFT)) return nullptr;
    return Ref<T>::adopt(static_cast<T*>(cell->object));
}

/// Null unless `handle` is that of a living object.
Ref<Object> find_any(const void* handle);

[[noreturn]] void refuse_handle(const void* handle, const ObjectKind& kind);

template <class T> Ref<T> find(typename T::Handle handle) {
    Ref<T> object = try_find<T>(handle);
    if (!object) refuse_handle(handle, T::KIND);
    return object;
}

/// Names an object without keeping it alive.
template <class T> class Weak {
public:
    explicit Weak(const T& object)
        : cell_(object.cell()), identity_(cell_->state.load(std::memory_order_relaxed) & MASK) {}

    /// Null if the object has gone, even if its cell has been given to another.
    Ref<T> lock() const {
        if (!cell_->try_hold(MASK, identity_)) return nullptr;
        return Ref<T>::adopt(static_cast<T*>(cell_->object));
    }

private:
    static constexpr uint64_t MASK = ~Cell::HOLDS;

    Cell* cell_;
    uint64_t identity_;
};

/// The callbacks that a program wants when an object has gone.
template <class Handle> class Destructors {
public:
    using Function = void (*)(Handle, void*);

    void add(Function function, void* user_data) {
        Lock lock(mutex_);
        callbacks_.emplace_back(function, user_data);
    }
    /// Gives a function that calls them, the newest first, or none if there are none.
    std::function<void()> take(Handle handle) {
        if (callbacks_.empty()) return nullptr;
        return [handle, callbacks = std::move(callbacks_)] {
            for (auto each = callbacks.rbegin(); each != callbacks.rend(); ++each)
                call_program(each->first, handle, each->second);
        };
    }

private:
    Mutex mutex_;
    std::vector<std::pair<Function, void*>> callbacks_;
};

}  // namespace weftcl
