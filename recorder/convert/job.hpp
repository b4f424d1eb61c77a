// Converts the logs of one job: of an MPI program, or of a single process that never started MPI.
#pragma once

#include <filesystem>
#include <span>

#include "log_reader.hpp"
#include "run_facts.hpp"

namespace scout::recorder {

struct JobSummary {
  std::uint32_t ranks = 0;
  std::uint64_t calls = 0;  ///< a run of polls counts once
  std::uint64_t parallel_regions = 0;
  Nanoseconds overhead = 0;  ///< of the thread that had most
  Nanoseconds duration = 0;  ///< from the end of MPI_Init
  RunFacts facts;
  std::vector<std::string> replaced_files = {};  ///< the executable or libraries, since they ran
};

/// Writes the trace into an existing folder. There is at least one log. `facts` are the
/// command's, to which the job adds its own.
JobSummary convert_job(std::span<const LogFile> logs, const std::filesystem::path& folder, const RunFacts& facts);

/// The most telling thing that a job has. A few samples are nothing.
enum class Content : std::uint8_t { nothing, samples, openmp, mpi };
Content job_content(std::span<const LogFile> logs);

}  // namespace scout::recorder
