// Turns one log into the events of its location.
#pragma once

#include <optional>
#include <set>

#include "last_states.hpp"
#include "operations.hpp"
#include "survey.hpp"

namespace scout::recorder {

/// What the logs of a process share. Only one thread converts those that call MPI.
struct ProcessContext {
  JobDefinitions& definitions;
  Surveys logs;
  std::vector<OTF2_CommRef> teams;  ///< by set of members
  std::vector<std::uint32_t> team_sizes;
  OperationWriter operations;
  LastStates last_states;
  Nanoseconds end_of_run;  ///< by the clock of the process
  bool has_ended;          ///< as it should, and was not cut short
};

struct ThreadSummary {
  std::uint64_t calls = 0;  ///< of MPI
  std::uint64_t forks = 0;
  Nanoseconds begin = 0;    ///< 0 if it has no events
  Nanoseconds started = 0;  ///< the end of MPI_Init, or else the same
  Nanoseconds overhead = 0;
  bool has_finalized = false;
  std::string abort;  ///< a clause, if it called MPI_Abort
  std::set<std::string> unknown_calls;
};

ThreadSummary convert_thread(ProcessContext& process, Survey& log, otf2::EventWriter& events);

}  // namespace scout::recorder
