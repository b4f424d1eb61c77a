// Numbers for tables that must be small, and for sums that must not depend on their order.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

namespace scout {

/// The values that are too wide for a `Compact`. The threads of one analysis share such a table, and need no lock:
/// each fills blocks of its own, and a block never moves.
class WideValues {
 public:
  /// While it exists, the `Compact` numbers of this thread use the table.
  class Use {
   public:
    explicit Use(WideValues& table);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use();

   private:
    friend class Compact;

    WideValues& table_;
    Use* outer_;
    std::uint32_t next_ = 0;
  };

 private:
  friend class Compact;
  static constexpr std::uint32_t block_size = 1 << 16;
  static constexpr std::uint32_t most_blocks = 1 << 14;

  std::vector<std::vector<std::int64_t>> blocks_{most_blocks};
  std::atomic<std::uint32_t> used_blocks_ = 0;
};

/// Any 64-bit number, in 32 bits. Nearly all durations and sizes fit; the rest go to the `WideValues` in use, so a
/// `Compact` must never be sent to another process.
class Compact {
 public:
  Compact() = default;
  Compact(std::int64_t value)
      : bits_(value >= smallest && value <= std::numeric_limits<std::int32_t>::max() ? static_cast<std::int32_t>(value)
                                                                                     : store(value)) {}
  operator std::int64_t() const { return bits_ >= smallest ? bits_ : load(bits_); }

 private:
  static constexpr std::int32_t smallest = -(1 << 30);

  [[gnu::cold]] static std::int32_t store(std::int64_t value);
  [[gnu::cold, gnu::pure]] static std::int64_t load(std::int32_t bits) noexcept;

  std::int32_t bits_;
};

/// A 64-bit number that makes no row need padding.
class Unaligned {
 public:
  Unaligned() = default;
  Unaligned(std::int64_t value) : halves_(std::bit_cast<decltype(halves_)>(value)) {}
  operator std::int64_t() const { return std::bit_cast<std::int64_t>(halves_); }

 private:
  std::array<std::uint32_t, 2> halves_;
};

/// A fixed-point number with 52 binary places. Its addition is associative, so costs are the same to the last bit
/// however the work is split. It holds 2^75 ticks: a year of a million threads at 1 GHz.
class Fixed {
 public:
  Fixed() = default;
  explicit Fixed(double value) {
    const auto whole = static_cast<std::int64_t>(value);
    const auto fraction = static_cast<std::int64_t>((value - static_cast<double>(whole)) * one);
    *this = Fixed((static_cast<Bits>(whole) << places) + static_cast<Bits>(fraction));
  }

  Fixed& operator+=(Fixed other) { return *this = Fixed(bits() + other.bits()); }
  Fixed operator-() const { return Fixed(-bits()); }
  /// Exact. A product may overflow as long as the sum that it goes into does not.
  Fixed operator*(std::int64_t factor) const { return Fixed(bits() * static_cast<Bits>(factor)); }
  [[nodiscard]] bool is_zero() const { return (low_ | high_) == 0; }
  [[nodiscard]] double value() const {
    // Three digits, each of which a double holds exactly. Only the first has a sign.
    const auto digit = [](Bits bits) { return static_cast<double>(static_cast<std::int64_t>(bits & fraction_mask)); };
    const auto first = static_cast<double>(static_cast<std::int64_t>(high_) >> (2 * places - 64));
    return first * one + digit(bits() >> places) + digit(bits()) / one;
  }

 private:
  __extension__ using Bits = unsigned __int128;
  static constexpr int places = 52;
  static constexpr Bits fraction_mask = (Bits{1} << places) - 1;
  static constexpr double one = 0x1p52;

  explicit Fixed(Bits bits) : low_(static_cast<std::uint64_t>(bits)), high_(static_cast<std::uint64_t>(bits >> 64)) {}
  [[nodiscard]] Bits bits() const { return static_cast<Bits>(high_) << 64 | low_; }

  std::uint64_t low_ = 0;
  std::uint64_t high_ = 0;
};

}  // namespace scout
