// How much memory an analysis may use, and what to say when that is too little.
#pragma once

#include <cstdint>
#include <string>

#include "scout/error.hpp"

namespace scout {

struct MemoryLimit {
  std::uint64_t bytes = 0;
  std::string source;  ///< such as "ulimit -d"
};

/// The tightest of the resource limits, the control group's limit and the machine's memory. The last two are split
/// among the processes that share them.
MemoryLimit memory_limit(std::uint32_t processes_on_node);

Error out_of_memory();

/// Refuses a trace whose tables will not fit, as soon as that is plain.
class MemoryForecast {
 public:
  MemoryForecast(std::uint32_t processes, std::uint32_t processes_on_node);

  /// Takes the share of the trace that this process has read.
  void check(double fraction) const;

 private:
  std::uint32_t processes_;
  MemoryLimit limit_;
  double used_before_;
};

}  // namespace scout
