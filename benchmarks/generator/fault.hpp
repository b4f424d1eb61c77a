// The faults that can be planted in the simulated solvers, several at once.
#pragma once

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
  };

  Kind kind = Kind::slow_function;
  std::string function = "compute";  ///< `assemble`, `compute` or `update`
  std::vector<std::uint32_t> ranks = {0};
  double factor = 2;
  std::uint32_t count = 8;
  bool is_fixed = false;

  [[nodiscard]] bool needs_threads() const {
    return kind == Kind::late_threads || kind == Kind::serial_code || kind == Kind::tiny_regions;
  }
};

}  // namespace scout::generator
