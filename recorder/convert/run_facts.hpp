// What a trace says about the run besides its events: what was run, and how that ended.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "scout/provenance.hpp"

namespace scout::recorder {

struct RunFacts {
  /// What the status files among the logs say, if the command had so many jobs that left anything.
  static RunFacts of_command(const std::filesystem::path& logs, std::size_t jobs);

  /// Whether the command ended by a failure of its own, and was not stopped by a signal or by `timeout`.
  [[nodiscard]] bool has_failed() const;

  /// As properties of an OTF2 archive.
  [[nodiscard]] std::map<std::string, std::string> properties() const;

  /// Why the trace is not the whole of a run that reached its end, as clauses. The first explains most.
  std::vector<std::string> shortcomings;
  int exit_status = 0;
  int signal = 0;         ///< that ended the command
  Provenance provenance;  ///< without the hosts
  std::set<std::string> programs;
  std::set<std::string> unknown_calls;
};

/// For a trace that Score-P wrote, whose properties cannot be changed: writes them to a file beside its anchor.
void write_run_file(const std::filesystem::path& logs, const std::filesystem::path& experiment, RunFacts facts);

std::string why_nothing_was_recorded(const std::filesystem::path& logs, const std::vector<std::string>& command);

}  // namespace scout::recorder
