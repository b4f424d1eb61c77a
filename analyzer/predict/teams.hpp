// What the threads of a team could save.
#pragma once

#include "analyzer/replay/replay.hpp"

namespace scout {

/// By thread and barrier: how much longer the thread took to come than the mean of its team, since they last met.
std::vector<Slice<Ticks>> lateness_at_barriers(const TracedProcess& process, const Threading& threading);

/// What it takes a thread to start and to end one parallel region.
inline Ticks management_of(const Threading& threading, const Thread& thread, const Membership& member) {
  const auto [fork, join] = threading.management_time(thread, member);
  return fork + join;
}

}  // namespace scout
