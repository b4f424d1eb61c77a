// The recorder's clock and its hash.
#pragma once

#include <cstdint>
#include <ctime>

#include "log_format.hpp"

namespace scout::recorder {

inline Nanoseconds now(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// Adds a value to a hash. Its 64 bits are trusted not to collide.
inline std::uint64_t mix(std::uint64_t hash, std::uint64_t value) {
  hash = (hash + 1) * 0x9e37'79b9'7f4a'7c15;
  hash = (hash ^ (hash >> 32) ^ value) * 0xd6e8'feb8'6659'fd93;
  return hash ^ (hash >> 29);
}

}  // namespace scout::recorder
