#include "model/memory.hpp"

#include <fmt/format.h>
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

void tighten(MemoryLimit& limit, std::uint64_t bytes, MemoryLimit::Kind kind, const char* source) {
  const MemoryLimit other{static_cast<double>(bytes), kind, source};
  const MemoryUse use = MemoryUse::now();
  if (other.room(use) < limit.room(use)) limit = other;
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
      if (std::uint64_t bytes = 0; file >> bytes)
        tighten(limit, bytes / processes_on_node, MemoryLimit::Kind::resident, "the job's memory limit");
      if (group.empty()) break;
    }
  }
}

/// Only what would help. `processes` is empty if more would not.
std::string advice(const MemoryLimit& limit, const std::string& processes) {
  std::vector<std::string> ways;
  if (!Pages::has_scratch() && limit.spares_scratch_files())
    ways.emplace_back("keep the tables in files with --scratch DIR");
  if (!processes.empty()) ways.push_back(processes);
  ways.push_back(limit.kind == MemoryLimit::Kind::resident ? "get more memory" : fmt::format("raise {}", limit.source));
  ways.front()[0] = static_cast<char>(std::toupper(ways.front()[0]));
  return fmt::format("{}", fmt::join(ways, ", or "));
}

}  // namespace

MemoryUse MemoryUse::now() {
  double size = 0;
  double resident = 0;
  double shared = 0;
  double other = 0;
  double data = 0;
  std::ifstream("/proc/self/statm") >> size >> resident >> shared >> other >> other >> data;
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  return {(resident - shared) * page, data * page, size * page};
}

double MemoryLimit::room(const MemoryUse& use) const {
  constexpr double share_outside_files = 0.1;
  const double left = bytes - counted(use);
  return Pages::has_scratch() && spares_scratch_files() ? left / share_outside_files : left;
}

MemoryLimit memory_limit(std::uint32_t processes_on_node) {
  using enum MemoryLimit::Kind;
  struct sysinfo machine {};
  sysinfo(&machine);
  const std::uint64_t installed = (machine.totalram + machine.totalswap) * machine.mem_unit / processes_on_node;
  MemoryLimit limit{static_cast<double>(installed), resident, "the machine's memory"};
  tighten_by_control_group(limit, processes_on_node);
  if (rlimit most{}; getrlimit(RLIMIT_DATA, &most) == 0) tighten(limit, most.rlim_cur, data, "ulimit -d");
  if (rlimit most{}; getrlimit(RLIMIT_AS, &most) == 0) tighten(limit, most.rlim_cur, address_space, "ulimit -v");
  return limit;
}

Error out_of_memory() {
  return Error("out of memory. " + advice(memory_limit(1), "run more processes, up to one for each traced rank"));
}

MemoryForecast::MemoryForecast(Job job) : job_(job), limit_(memory_limit(job.processes_on_node)) {}

void MemoryForecast::check(double fraction) {
  if (Pages::has_scratch() && limit_.spares_scratch_files()) return;
  const std::lock_guard lock(mutex_);
  const MemoryUse use = MemoryUse::now();
  const double room = limit_.room(before_);
  const double tables = use.resident - before_.resident;
  // Tables grow in steps, above all at first, so only long parts tell a density.
  constexpr double shortest_part = 32e6;
  if (tables - part_.tables > shortest_part && fraction > part_.fraction) {
    if (part_.fraction > 0) densest_ = std::max(densest_, (tables - part_.tables) / (fraction - part_.fraction));
    part_ = {fraction, tables};
  }
  // One phase of a run can be far denser than the rest, so a forecast alone must be well over the limit.
  if (limit_.counted(use) - limit_.counted(before_) < (fraction < 0.25 ? 0.5 : 0.9) * room) return;

  // The most that the later stages have been seen to need. What they give back is still mapped.
  const double later_stages = limit_.kind == MemoryLimit::Kind::resident ? 1.8 : 2.3;
  constexpr double for_the_page = 100e6;
  const double all_tables = tables + (1 - fraction) * std::max(densest_, tables / fraction);
  const double needed = later_stages * std::max(all_tables, room) + for_the_page;
  const double ranks_each = std::floor(job_.own_ranks * room / needed);
  const std::string processes = ranks_each < 1 ? ""
                                               : fmt::format("run {} processes with as much memory each",
                                                             job_.processes * std::ceil(job_.own_ranks / ranks_each));
  throw Error(fmt::format("out of memory: this trace needs up to {} in each process, but {} allows {}. {}",
                          format_bytes(limit_.counted(before_) + needed), limit_.source, format_bytes(limit_.bytes),
                          advice(limit_, processes)));
}

}  // namespace scout
