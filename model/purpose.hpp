// What the time in a call path is spent on.
#pragma once

#include <functional>
#include <string_view>

#include "scout/report.hpp"

namespace scout {

enum class Category : std::uint8_t { computation, startup, mpi, file_io, threads, accelerator, preempted, measurement };

constexpr bool is_mpi(Category category) {
  return category == Category::startup || category == Category::mpi || category == Category::file_io;
}

struct Purpose {
  Category category = Category::computation;
  std::string_view time = "comp";  ///< the innermost metric of the derived hierarchy that holds the time
  std::string_view visits = {};    ///< the one that counts the calls, if any
};

/// For the efficiencies. Time in which a thread is blocked can make a rank late like any work, but achieves nothing.
constexpr bool is_useful(const Purpose& purpose) {
  return purpose.category == Category::computation && purpose.time != "blocked";
}

Purpose purpose_of(const Region& region);

// Of a trace of `scout run`:
inline constexpr double sample_seconds = 0.004;  ///< the CPU time that a sample stands for
/// Whether its time is an estimate from samples, and its visits mean nothing.
bool is_estimate(const Region& region);
/// Whether it is a part of its caller's own work, and no place to change: a line, or code in a library.
bool is_detail(const Region& region);
/// Whether it is code without a symbol, such as "[solver+0x1a20]".
bool is_unnamed(const Region& region);
/// Whether it is a routine of the C library, or time off the CPU.
bool is_system_time(const Region& region);
/// Whether it is the idle time in a run of polls.
bool is_between_polls(const Region& region);
/// Whether the thread spins there, and offers its core to the one that it waits for.
bool is_yield(const Region& region);

/// By path. It follows from the region, except for the calls by which MPI does its work.
std::vector<Purpose> purposes(const CallTree& tree, const std::function<const Region&(PathId)>& region_of);
inline std::vector<Purpose> purposes(const Dimensions& dimensions) {
  return purposes(dimensions.tree, [&](PathId path) -> const Region& { return dimensions.region_of(path); });
}

}  // namespace scout
