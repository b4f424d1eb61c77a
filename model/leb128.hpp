// Numbers in seven bits to a byte. That is denser for small ones than varint.hpp, and so suits the page.
#pragma once

#include "model/pack.hpp"
#include "scout/column.hpp"

namespace scout::leb128 {

class Writer {
 public:
  [[gnu::always_inline]] void put(std::uint64_t value) {
    constexpr std::size_t longest = 10;
    std::byte* out = bytes_.room(longest);
    for (; value >> 14 != 0; value >>= 7) *out++ = static_cast<std::byte>(value | 128);
    // Whether one byte is left or two is as good as random, so that must not be a branch.
    const std::uint64_t has_two = value >> 7 != 0 ? 1 : 0;
    const auto both = static_cast<std::uint16_t>((value & 127) | has_two << 7 | value >> 7 << 8);
    std::memcpy(out, &both, sizeof both);
    bytes_.truncate_at(out + 1 + has_two);
  }
  void put_signed(std::int64_t value) {
    put(static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63));
  }

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_.rows(); }

 private:
  Column<std::byte> bytes_;
};

class Reader {
 public:
  explicit Reader(const Bytes& bytes) : in_(bytes.data()) {}

  std::uint64_t get() {
    std::uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<std::uint64_t>(*in_++);
      value |= (byte & 127) << shift;
      if (byte < 128) return value;
    }
  }
  std::int64_t get_signed() {
    const std::uint64_t folded = get();
    return static_cast<std::int64_t>(folded >> 1 ^ -(folded & 1));
  }

 private:
  const std::byte* in_;
};

}  // namespace scout::leb128
