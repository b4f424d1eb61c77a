// The largest inputs that are accepted. Anything beyond is refused with an error that names the limit.
#pragma once

#include <cstdint>
#include <string_view>

namespace scout {

struct Limit {
  std::uint64_t most;
  std::string_view what;

  void check(std::uint64_t count) const {
    if (count > most) [[unlikely]]
      refuse();
  }
  [[noreturn]] void refuse() const;
};

namespace limits {

inline constexpr Limit call_depth{1'000'000, "nested calls"};
inline constexpr Limit call_paths{10'000'000, "call paths"};
inline constexpr Limit locations{16'000'000, "locations"};
inline constexpr Limit groups{16'000'000, "groups of ranks"};
inline constexpr Limit counters{1'000, "hardware counters"};
inline constexpr Limit name_length{1 << 20, "bytes in one name"};
inline constexpr Limit name_bytes{1 << 30, "bytes in all names"};
inline constexpr Limit synchronisations{2'000'000'000, "MPI and OpenMP records in one process"};
inline constexpr Limit timeline_words{4'000'000'000, "timeline entries (about 1,000,000,000 MPI calls) on one thread"};

}  // namespace limits
}  // namespace scout
