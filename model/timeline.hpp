// A timeline is a sequence of terms, each an amount of time in one call path. Nearly all take one word, so that a scan
// never waits for the length of the term before.
#pragma once

#include <cstdint>

#include "scout/ids.hpp"

namespace scout {

/// A call path as one thread numbers it. Path 0 is the time outside all calls.
using LocalPath = std::uint32_t;

namespace timeline {

using Word = std::uint32_t;

// A short term has a path of 12 bits, 19 bits of ticks and a 0. A long one starts with a path of 24 bits, the lowest 6
// bits of its ticks, a flag and a 1. A second word has the next 32 bits, and with the flag a third has the rest.
inline constexpr std::size_t longest_term = 3;

/// A term of no time is left out.
inline void put(Word*& out, LocalPath path, Ticks ticks) {
  const auto bits = static_cast<std::uint64_t>(ticks);
  if (ticks == 0) return;
  if ((bits >> 19 | path >> 12) == 0) [[likely]] {
    *out++ = path << 20 | static_cast<Word>(bits) << 1;
  } else {
    const bool is_huge = ticks << 26 >> 26 != ticks;
    *out++ = path << 8 | static_cast<Word>(bits & 63) << 2 | (is_huge ? 3 : 1);
    *out++ = static_cast<Word>(bits >> 6);
    if (is_huge) *out++ = static_cast<Word>(bits >> 38);
  }
}

/// Calls `add(LocalPath, Ticks)`.
[[gnu::always_inline]] inline void for_each_term(const Word* at, const Word* end, auto&& add) {
  while (at < end) {
    const Word word = *at++;
    LocalPath path = word >> 20;
    Ticks ticks = word >> 1 & 0x7ffff;
    if ((word & 1) != 0) [[unlikely]] {
      path = word >> 8;
      const std::uint64_t bits = std::uint64_t{*at++} << 6 | (word >> 2 & 63);
      ticks = (word & 2) != 0 ? static_cast<Ticks>(std::uint64_t{*at++} << 38 | bits)
                              : static_cast<Ticks>(bits << 26) >> 26;
    }
    add(path, ticks);
  }
}

}  // namespace timeline
}  // namespace scout
