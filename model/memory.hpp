// How much memory an analysis may use, and what to say when that is too little.
#pragma once

#include <cstdint>
#include <mutex>

#include "scout/error.hpp"

namespace scout {

/// Of this process, in bytes.
struct MemoryUse {
  static MemoryUse now();

  double resident = 0;  ///< without files
  double data = 0;
  double address_space = 0;
};

struct MemoryLimit {
  /// What it counts.
  enum class Kind : std::uint8_t { resident, data, address_space };

  [[nodiscard]] double counted(const MemoryUse& use) const {
    return kind == Kind::resident ? use.resident : kind == Kind::data ? use.data : use.address_space;
  }
  /// The size of the tables that still fit.
  [[nodiscard]] double room(const MemoryUse& use) const;
  /// Tables in files still take addresses.
  [[nodiscard]] bool spares_scratch_files() const { return kind != Kind::address_space; }

  double bytes = 0;
  Kind kind = Kind::resident;
  const char* source = "";  ///< such as "ulimit -d"
};

/// Of the resource limits, the control group's limit and the machine's memory, the one that leaves the least room. The
/// last two are split among the processes that share them.
MemoryLimit memory_limit(std::uint32_t processes_on_node);

Error out_of_memory();

/// Refuses a trace whose tables will not fit, as soon as that is plain.
class MemoryForecast {
 public:
  struct Job {
    std::uint32_t processes;
    std::uint32_t processes_on_node;
    std::uint32_t own_ranks;  ///< the traced ones, of this process
  };

  explicit MemoryForecast(Job job);

  /// Takes the share of its part of the trace that this process has read. Any thread may call it.
  void check(double fraction);

 private:
  Job job_;
  MemoryLimit limit_;
  MemoryUse before_ = MemoryUse::now();
  std::mutex mutex_;
  double densest_ = 0;  ///< the bytes that all tables would take, if the trace were like its densest part so far
  struct {
    double fraction = 0;
    double tables = 0;
  } part_;  ///< where the current one began
};

}  // namespace scout
