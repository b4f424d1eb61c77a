// Reads the records of a process for the state in which they leave it.
#pragma once

#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "analyzer/context.hpp"
#include "analyzer/local_trace.hpp"
#include "model/last_state.hpp"

namespace scout::stuck {

struct ProcessEnd {
  LastState state;
  boost::unordered_flat_map<Channel, Backlog> messages;  ///< a receive counts as -1
  bool has_run_failed = false;
};

/// `end` is the time of the last record of all processes.
ProcessEnd read_process_end(const Context& context, const CallPaths& paths, const TracedProcess& process, double end);

}  // namespace scout::stuck
