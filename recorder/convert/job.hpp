// Converts the logs of one MPI job.
#pragma once

#include <filesystem>
#include <span>

#include "log_reader.hpp"

namespace scout::recorder {

struct JobSummary {
  std::uint32_t ranks = 0;
  std::uint32_t finished_ranks = 0;  ///< that came to MPI_Finalize
  std::uint32_t lost_ranks = 0;      ///< that have no log
  int error = 0;                     ///< the errno that ended a log early
  std::uint64_t calls = 0;           ///< a run of polls counts once
  Nanoseconds overhead = 0;          ///< of the thread that had most
  Nanoseconds duration = 0;          ///< from the end of MPI_Init
};

/// Writes the trace and the samples into an existing folder. There is at least one log.
JobSummary convert_job(std::span<const LogFile> logs, const std::filesystem::path& folder);

}  // namespace scout::recorder
