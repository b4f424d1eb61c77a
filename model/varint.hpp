// Numbers of up to 61 bits in 1 to 8 bytes. The length is in the first byte, so neither direction has a branch. Both
// touch a whole word, which columns and the exchange's buffers allow.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace scout::varint {

static_assert(std::endian::native == std::endian::little);

inline constexpr std::size_t longest = 8;

inline void put(std::byte*& out, std::uint64_t value) {
  const std::uint64_t shifted = value << 3;
  const auto more_bytes = static_cast<unsigned>(63 - std::countl_zero(shifted | 1)) / 8;
  const std::uint64_t word = shifted | more_bytes;
  std::memcpy(out, &word, sizeof word);
  out += more_bytes + 1;
}

template <class T = std::uint64_t>
T get(const std::byte*& in) {
  std::uint64_t word = 0;
  std::memcpy(&word, in, sizeof word);
  const auto more_bytes = static_cast<unsigned>(word & 7);
  in += more_bytes + 1;
  const unsigned unused_bits = 56 - 8 * more_bytes;
  return static_cast<T>(word << unused_bits >> (unused_bits + 3));
}

inline void put_signed(std::byte*& out, std::int64_t value) {
  put(out, static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63));
}

inline std::int64_t get_signed(const std::byte*& in) {
  const std::uint64_t folded = get(in);
  return static_cast<std::int64_t>(folded >> 1 ^ -(folded & 1));
}

}  // namespace scout::varint
