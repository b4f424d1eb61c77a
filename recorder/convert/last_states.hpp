// What the threads of a process were doing, and waiting for, when it was cut short.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>

#include "definitions.hpp"
#include "log_reader.hpp"

namespace scout::recorder {

/// Threads may complete each other's requests, so it reads all logs of the process, and only if it is asked.
class LastStates {
 public:
  LastStates(std::span<const LogFile> logs, JobDefinitions& definitions, bool has_run_failed)
      : logs_(logs), definitions_(definitions), has_run_failed_(has_run_failed) {}

  /// Writes the records of io/otf2/last_state.hpp for a thread that had not ended.
  void write(otf2::EventWriter& events, std::uint32_t thread, OTF2_TimeStamp time);

 private:
  struct Pending {
    record::Posting posting;
    Function started_by;
  };
  struct Thread {
    std::vector<Function> sites;
    Function function{};      ///< of the last call
    bool is_in_call = false;  ///< of MPI
    Nanoseconds time = 0;     ///< of the end of the last call
    Nanoseconds polled = 0;   ///< by how much the polls since then outweigh the work between them
    bool tests_requests = false;
    bool is_polling = false;
    std::vector<record::Need> needs;
    std::set<std::uint64_t> handles;
  };

  void read(const LogFile& log);
  void read(const RawRecord& raw, Thread& thread);
  void start(std::uint64_t request, const Pending& pending);
  void end(std::uint64_t request);
  void write(otf2::EventWriter& events, OTF2_TimeStamp time, const record::Need& need, bool is_awaited,
             std::optional<Function> started_by);

  std::span<const LogFile> logs_;
  JobDefinitions& definitions_;
  bool has_run_failed_;
  std::map<std::uint32_t, Thread> threads_;
  std::map<std::uint64_t, Pending> pending_;  ///< by request, and so in the order in which a thread started them
  std::set<std::uint64_t> ended_early_;       ///< requests whose start is in a log that is read later
};

}  // namespace scout::recorder
