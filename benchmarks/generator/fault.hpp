// The faults that can be planted in the simulated solvers, several at once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace scout::generator {

/// The fix of an imbalance shares the same work evenly.
struct Fault {
  enum class Kind : std::uint8_t {
    slow_function,         ///< `function` is `factor` times as long on `ranks`
    uneven_decomposition,  ///< all three functions are
    moving_load,           ///< as `slow_function`, but on other ranks every five steps
    slow_node,             ///< the nodes of `ranks` take `factor` times as long for everything. Fixed, they do not
    needless_barrier,  ///< `fluid` is `factor` times as long on `ranks`, and after a barrier, `particles` on the rest
    chain,             ///< `sweep` passes along groups of `count` ranks. Fixed, it is a pipeline
    small_messages,    ///< `migrate` sends `count` messages to the next rank. Fixed, it sends one
    late_threads,      ///< `function` is `factor` times as long on the last thread of each rank
    serial_code,       ///< the master thread does all of `function`
    tiny_regions,      ///< `function` is split into `count` parallel regions
    // In the shapes with devices, whose kernels have the names of the functions.
    late_host,        ///< on `ranks`, `prepare` takes `factor` x 0.4 ms before the launches. Fixed, it follows them
    blocking_copies,  ///< each step first copies for `factor` x 0.4 ms. Fixed, only the last stream waits for that
    uneven_devices,   ///< all kernels are `factor` times as long on the last device of `ranks`
    tiny_kernels,     ///< `function` is split into `count` launches
    slow_kernel,      ///< `function` is `factor` times as long on the devices of `ranks`
  };

  Kind kind = Kind::slow_function;
  std::string function = "compute";  ///< `assemble`, `compute` or `update`
  std::vector<std::uint32_t> ranks = {0};
  double factor = 2;
  std::uint32_t count = 8;
  bool is_fixed = false;

  [[nodiscard]] bool holds_on(std::uint32_t rank) const { return std::ranges::count(ranks, rank) > 0; }
  [[nodiscard]] bool needs_devices() const { return kind >= Kind::late_host; }
  [[nodiscard]] bool needs_threads() const {
    return kind == Kind::late_threads || kind == Kind::serial_code || kind == Kind::tiny_regions;
  }
};

}  // namespace scout::generator
