// Takes the stack of the calling thread.
#pragma once

#include <array>
#include <cstddef>
#include <mutex>
#include <span>
#include <vector>

#include "modules.hpp"

namespace scout::recorder {

inline constexpr std::size_t deepest_stack = 256;

/// Whoever unwinds holds this, and a signal handler must not wait for it: its holder may be waiting for the loader,
/// whose lock the interrupted thread may have.
inline std::mutex unwinding;

/// For one thread. It allocates nothing, so a signal handler can use it.
///
/// libunwind's fast way remembers the frame at each address for good. That is unsafe once a library that it has seen is
/// gone, since another may take its place. It also reads the stack unchecked, so it is not for a sample: that may fall
/// in assembly code whose unwinding information is wrong.
class Unwinder {
 public:
  enum class From : std::uint8_t { call, sample };

  /// Fills in the return addresses, innermost first, and returns those that it found.
  std::span<Address> unwind(std::span<Address> addresses, From from);

 private:
  struct Library {
    Extent extent;
    std::size_t name_hash = 0;
  };

  void check_for_unloads();
  void see(Address address);

  std::array<Library, 128> seen_;
  std::size_t seen_count_ = 0;
  std::uint64_t unloads_ = 0;
  bool is_fast_ = true;
};

/// Where the return addresses lie, innermost first. Empty if some are not plainly on the stack. This is slow.
std::vector<const Address*> locate_return_addresses();

}  // namespace scout::recorder
