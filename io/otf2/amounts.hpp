// The parameters by which a trace of `scout run` adds to the call that it is in. docs/recording.md describes them.
#pragma once

#include <array>
#include <cstdint>

namespace scout::otf2 {

/// By the ids of their parameters. The first three are nanoseconds off the CPU. The last is further calls that have no
/// records of their own.
enum class Amount : std::uint8_t { sleeping, blocked, preempted, calls };

inline constexpr std::array amount_names{"SCOUT::SLEEPING", "SCOUT::BLOCKED", "SCOUT::PREEMPTED", "SCOUT::CALLS"};

/// The property of a location that lists the CPUs on which it may run.
inline constexpr const char* cpus_property = "SCOUT::CPUS";

}  // namespace scout::otf2
