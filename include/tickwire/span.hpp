// Views of the caller's arrays.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <type_traits>

namespace tickwire {

/// Stands in for C++20's std::span. It converts from that, and from any array or contiguous container.
template <class T> class Span {
    template <class Range>
    using Element = std::remove_pointer_t<decltype(std::data(std::declval<Range &>()))>;

public:
    constexpr Span() = default;
    constexpr Span(T *data, size_t size) : data_(data), size_(size) {}
    template <class Range, class = std::enable_if_t<std::is_convertible_v<Element<Range> (*)[], T (*)[]>>>
    constexpr Span(Range &&range) : data_(std::data(range)), size_(std::size(range)) {}

    constexpr T *data() const { return data_; }
    constexpr size_t size() const { return size_; }
    constexpr bool empty() const { return size_ == 0; }
    constexpr T *begin() const { return data_; }
    constexpr T *end() const { return data_ + size_; }
    constexpr T &operator[](size_t index) const { return data_[index]; }
    /// The first `count` elements, or all if there are fewer.
    constexpr Span first(size_t count) const { return {data_, count < size_ ? count : size_}; }
    /// All but the first `count` elements.
    constexpr Span subspan(size_t count) const { return {first(count).end(), size_ - first(count).size()}; }

private:
    T *data_ = nullptr;
    size_t size_ = 0;
};

/// Bytes to read.
using Bytes = Span<const uint8_t>;
/// A buffer to write to. A function that takes one returns the part that it filled.
using Buffer = Span<uint8_t>;

/// Views text as bytes.
inline Bytes as_bytes(std::string_view text) {
    return {reinterpret_cast<const uint8_t *>(text.data()), text.size()};
}

/// Views bytes as text.
inline std::string_view as_text(Bytes bytes) {
    return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

namespace detail {

/// Saturates, so that 4 GiB and one byte are refused as too long instead of passing for one byte.
template <class Range> constexpr uint32_t len(const Range &range) {
    return range.size() < UINT32_MAX ? static_cast<uint32_t>(range.size()) : UINT32_MAX;
}

} // namespace detail
} // namespace tickwire
