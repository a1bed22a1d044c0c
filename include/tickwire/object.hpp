// Who owns an object, and where it lives.
#pragma once

#include "result.hpp"

#include <cstdlib>

namespace tickwire {
namespace detail {

template <class Self, class Handle, tkw_result (*Finish)(Handle *)> class Object;

} // namespace detail

/// An aligned block for one object: `static Block<TKW_SESSION_BYTES(4, 1, 256, 20)> block;`
template <size_t Size> class Block {
public:
    constexpr Block() = default;
    Block(const Block &) = delete;
    Block &operator=(const Block &) = delete;

private:
    friend class Memory;
    alignas(8) uint8_t bytes_[Size] = {};
};

/// The last argument of every `create`. A block that you supply must outlive its object.
class Memory {
public:
    /// From `malloc`. A program that always supplies blocks links no allocator.
    Memory()
        : allocate_([](size_t size) { return std::malloc(size); }),
          release_([](void *block) { std::free(block); }) {}
    /// Supplies `size` bytes, aligned to 8.
    Memory(void *data, size_t size) : block_(static_cast<uint8_t *>(data), size) {}
    template <size_t Size> Memory(Block<Size> &lent) : block_(lent.bytes_) {}

private:
    template <class Self, class Handle, tkw_result (*Finish)(Handle *)> friend class detail::Object;
    Buffer block_;
    void *(*allocate_)(size_t) = nullptr;
    void (*release_)(void *) = nullptr;
};

namespace detail {

/// Every class with a `create` has these public members.
///
/// It owns a handle, and finishes it. Moving leaves the block in place. An object that is empty, as after a
/// move, gives `TKW_ERROR_NULL`, or a blank value where there is no `Result`.
template <class Self, class Handle, tkw_result (*Finish)(Handle *)> class Object {
public:
    Object() = default;
    Object(Object &&other) noexcept { take(other); }
    Object &operator=(Object &&other) noexcept {
        if (this != &other) {
            // A new object in the same lent block has replaced this one already.
            if (handle_ != other.handle_) {
                finish();
            }
            take(other);
        }
        return *this;
    }
    ~Object() { finish(); }

    /// Whether it holds an object.
    explicit operator bool() const { return handle_ != nullptr; }
    /// The handle, for the C functions.
    Handle *get() { return handle_; }
    const Handle *get() const { return handle_; }

    /// Destroys the object now, and releases its block.
    void finish() {
        if (Handle *const handle = std::exchange(handle_, nullptr); handle && !is_lent_) {
            Finish(handle);
        }
        if (release_) {
            std::exchange(release_, nullptr)(block_);
        }
    }

protected:
    template <class Init, class... Arguments>
    static Result<Self> make(Memory memory, Result<uint32_t> bytes, Init init, Arguments... arguments) {
        if (!bytes) {
            return {bytes.code(), Self()};
        }
        Self self;
        Object &object = self;
        if (memory.allocate_) {
            object.block_ = memory.allocate_(*bytes);
            if (!object.block_) {
                return {TKW_ERROR_MEMORY, Self()};
            }
            object.release_ = memory.release_;
            memory.block_ = {static_cast<uint8_t *>(object.block_), *bytes};
        }
        const tkw_result code =
            init(memory.block_.data(), detail::len(memory.block_), arguments..., &object.handle_);
        return {code, std::move(self)};
    }

    /// For an object that the library allocates.
    template <class Open, class... Arguments>
    static Result<Self> open(Open function, Arguments... arguments) {
        Self self;
        const tkw_result code = function(arguments..., &static_cast<Object &>(self).handle_);
        return {code, std::move(self)};
    }

    template <class T, class Raw = T, class Function, class... Arguments>
    Result<T> fetch(Function function, Arguments... arguments) {
        return detail::fetch<T, Raw>(function, get(), arguments...);
    }

    template <class T, class Raw = T, class Function, class... Arguments>
    Result<T> fetch(Function function, Arguments... arguments) const {
        return detail::fetch<T, Raw>(function, get(), arguments...);
    }

    /// A part of this object, which `function` gives a handle for.
    template <class Part, class Function> Result<Part> lend(Function function) {
        Part part;
        part.is_lent_ = true;
        const tkw_result code = function(get(), &part.handle_);
        return {code, std::move(part)};
    }

private:
    template <class, class Other, tkw_result (*)(Other *)> friend class Object;

    void take(Object &other) {
        is_lent_ = other.is_lent_;
        handle_ = std::exchange(other.handle_, nullptr);
        block_ = std::exchange(other.block_, nullptr);
        release_ = std::exchange(other.release_, nullptr);
    }

    Handle *handle_ = nullptr;
    void *block_ = nullptr;
    void (*release_)(void *) = nullptr;
    bool is_lent_ = false;
};

} // namespace detail
} // namespace tickwire
