// Turns plain data into bytes and back, for the way between two processes of one program.
#pragma once

#include <boost/pfr/core.hpp>
#include <cstddef>
#include <cstring>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

namespace scout {

using Bytes = std::vector<std::byte>;

namespace detail {

template <class T>
concept Flat = std::is_trivially_copyable_v<T>;
template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;
template <class T>
concept Pair = std::same_as<T, std::pair<typename T::first_type, typename T::second_type>>;
template <class T>
concept FlatRange = std::ranges::contiguous_range<T> && Flat<std::ranges::range_value_t<T>>;

}  // namespace detail

/// Takes numbers, strings, vectors, arrays, maps, pairs, optionals, and aggregates of them.
template <class T>
void pack(Bytes& out, const T& value) {
  const auto copy = [&](const void* data, std::size_t size) {
    out.resize(out.size() + size);
    if (size > 0) std::memcpy(out.data() + out.size() - size, data, size);
  };
  if constexpr (detail::Flat<T>) {
    copy(&value, sizeof value);
  } else if constexpr (detail::Optional<T>) {
    pack(out, value.has_value());
    if (value) pack(out, *value);
  } else if constexpr (detail::Pair<T>) {
    pack(out, value.first);
    pack(out, value.second);
  } else if constexpr (detail::FlatRange<T>) {
    pack(out, value.size());
    copy(value.data(), value.size() * sizeof *value.data());
  } else if constexpr (std::ranges::range<T>) {
    pack(out, value.size());
    for (const auto& element : value) pack(out, element);
  } else {
    boost::pfr::for_each_field(value, [&](const auto& field) { pack(out, field); });
  }
}

template <class T>
void unpack(const std::byte*& in, T& value) {
  const auto copy = [&](void* data, std::size_t size) {
    if (size > 0) std::memcpy(data, in, size);
    in += size;
  };
  if constexpr (detail::Flat<T>) {
    copy(&value, sizeof value);
  } else if constexpr (detail::Optional<T>) {
    bool has_value = false;
    unpack(in, has_value);
    if (has_value) unpack(in, value.emplace());
  } else if constexpr (detail::Pair<T>) {
    unpack(in, value.first);
    unpack(in, value.second);
  } else if constexpr (std::ranges::range<T>) {
    std::size_t size = 0;
    unpack(in, size);
    if constexpr (requires { value.resize(size); }) value.resize(size);
    if constexpr (detail::FlatRange<T>) {
      copy(value.data(), size * sizeof *value.data());
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (typename T::key_type key{}; size > 0; --size, key = {}) {
        unpack(in, key);
        unpack(in, value[key]);
      }
    } else {
      for (auto& element : value) unpack(in, element);
    }
  } else {
    boost::pfr::for_each_field(value, [&](auto& field) { unpack(in, field); });
  }
}

template <class T>
Bytes packed(const T& value) {
  Bytes bytes;
  pack(bytes, value);
  return bytes;
}

template <class T>
T unpacked(const std::byte* bytes) {
  T value{};
  unpack(bytes, value);
  return value;
}

}  // namespace scout
