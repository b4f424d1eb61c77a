#include "model/memory.hpp"

#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>

#include "scout/column.hpp"
#include "scout/text.hpp"

namespace scout {
namespace {

void tighten(MemoryLimit& limit, std::uint64_t bytes, const char* source) {
  if (bytes < limit.bytes) limit = {bytes, source};
}

/// Each line of /proc/self/cgroup is "number:controllers:path". Any ancestor of the path can hold the limit.
void tighten_by_control_group(MemoryLimit& limit, std::uint32_t processes_on_node) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string number, controllers, name;
       std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, name);) {
    if (!controllers.empty() && controllers != "memory") continue;
    const std::filesystem::path root = std::filesystem::path("/sys/fs/cgroup") / controllers;
    for (std::filesystem::path group = std::filesystem::path(name).relative_path();; group = group.parent_path()) {
      std::ifstream file(root / group / (controllers.empty() ? "memory.max" : "memory.limit_in_bytes"));
      if (std::uint64_t bytes = 0; file >> bytes) tighten(limit, bytes / processes_on_node, "the job's memory limit");
      if (group.empty()) break;
    }
  }
}

double private_memory() {
  double size = 0;
  double resident = 0;
  double shared = 0;
  std::ifstream("/proc/self/statm") >> size >> resident >> shared;
  return (resident - shared) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

}  // namespace

MemoryLimit memory_limit(std::uint32_t processes_on_node) {
  struct sysinfo machine {};
  sysinfo(&machine);
  MemoryLimit limit{(machine.totalram + machine.totalswap) * machine.mem_unit / processes_on_node,
                    "the machine's memory"};
  tighten_by_control_group(limit, processes_on_node);
  if (rlimit data{}; getrlimit(RLIMIT_DATA, &data) == 0) tighten(limit, data.rlim_cur, "ulimit -d");
  if (rlimit all{}; getrlimit(RLIMIT_AS, &all) == 0) tighten(limit, all.rlim_cur, "ulimit -v");
  return limit;
}

Error out_of_memory() {
  return Error("out of memory: keep the tables in files with --scratch DIR, or run more processes on more nodes");
}

MemoryForecast::MemoryForecast(std::uint32_t processes, std::uint32_t processes_on_node)
    : processes_(processes), limit_(memory_limit(processes_on_node)), used_before_(private_memory()) {}

void MemoryForecast::check(double fraction) const {
  if (Pages::has_scratch()) return;
  const auto limit = static_cast<double>(limit_.bytes);
  const double used = private_memory();
  const double tables = (used - used_before_) / fraction;
  // One phase of a run can be far denser than the rest, so a forecast alone must be well over the limit.
  const bool is_hopeless = used > limit / 2 && fraction < 0.25;
  if (!is_hopeless && used < 0.9 * limit) return;
  constexpr double later_stages = 1.2;
  const double needed = later_stages * tables + used_before_;
  throw Error(fmt::format(
      "out of memory: this trace needs about {} in each process, but {} allows {}. Keep the tables in files with "
      "--scratch DIR, or run {} processes with as much memory each",
      format_bytes(needed), limit_.source, format_bytes(limit), std::ceil(processes_ * needed / limit)));
}

}  // namespace scout
