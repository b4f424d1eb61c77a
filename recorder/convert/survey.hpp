// The first reading of a log. It finds the call path of every stack, and what the other logs must know of this one.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "address_space.hpp"
#include "log_reader.hpp"

namespace scout::recorder {

struct Survey {
  struct Site {
    PathId path;
    Function function;
  };
  struct RoutineCall {
    Place place;
    Routine routine;
    std::string_view file;  ///< as a pattern
  };
  struct Fork {
    std::uint32_t site;
    std::uint32_t members = 0;  ///< the number of their set
    Nanoseconds time;
    Nanoseconds join = 0;  ///< 0 if the log ends before
  };

  Survey(const LogFile& file, SymbolFiles& symbols);

  const LogFile& log;
  CallPaths paths;
  // Each in the order of their records.
  std::vector<Site> sites;
  std::vector<Place> samples;
  std::vector<RoutineCall> routines;
  std::vector<PathId> tasks;
  std::vector<Fork> forks;
  std::vector<Team> teams;

  std::set<std::string> files;
  std::map<std::uint32_t, Region> parallel_regions;  ///< by site
  bool calls_mpi = false;
  bool is_worker = false;
  Nanoseconds sampled_time = 0;
  std::string cpus;        ///< its last binding, such as "0-3,8 of 64"
  int cpu_count = 1;       ///< of that
  std::string executable;  ///< its file name, or that of the script
  std::string program;     ///< as people call it
  std::uint64_t milestones = 0;
  std::vector<std::uint64_t> milestones_by_log;  ///< as the process counted them at its end
};

/// The logs of a process, by the number of their thread. One that is missing is null.
using Surveys = std::span<Survey* const>;

/// Null if the master's log does not have it.
Survey::Fork* fork_of(Surveys logs, Team team);
/// Gives each fork its members. Returns their distinct sets.
std::vector<std::vector<std::uint32_t>> form_teams(Surveys logs);

}  // namespace scout::recorder
