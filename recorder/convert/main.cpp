// Turns the logs in an experiment into its trace. It is a program of its own so that `scout` starts without libdw.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "job.hpp"
#include "model/samples.hpp"
#include "recording.hpp"
#include "scout/text.hpp"

namespace scout::recorder {
namespace {

namespace fs = std::filesystem;

struct LoggedJob {
  std::string name;
  std::vector<LogFile> logs;
  std::uint64_t bytes = 0;
};

/// The largest comes last.
std::vector<LoggedJob> find_jobs(const fs::path& folder) {
  std::vector<LoggedJob> jobs;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (!entry.is_directory()) continue;
    LoggedJob job{entry.path().filename(), find_logs(entry.path())};
    for (const LogFile& log : job.logs) job.bytes += log.size;
    if (!job.logs.empty()) jobs.push_back(std::move(job));
  }
  std::ranges::sort(jobs, {}, [](const LoggedJob& job) { return std::tuple(job.bytes, job.name.size(), job.name); });
  return jobs;
}

/// The anchor appears last, so a trace that has one is whole.
JobSummary convert_into(const LoggedJob& job, const fs::path& experiment) {
  const fs::path draft = experiment / ".converting";
  fs::remove_all(draft);
  fs::create_directories(draft);
  JobSummary summary;
  try {
    summary = convert_job(job.logs, draft);
  } catch (...) {
    fs::remove_all(draft);
    throw;
  }
  for (const char* name : {"traces", "traces.def", samples_file, "traces.otf2"}) {
    fs::remove_all(experiment / name);  // of a conversion that was interrupted
    fs::rename(draft / name, experiment / name);
  }
  fs::remove(draft);
  return summary;
}

ExitStatus report(const JobSummary& summary) {
  const auto overhead = static_cast<double>(summary.overhead);
  fmt::print(stderr, "scout: recorded {} on {}, at an estimated overhead of {} ({})\n",
             format_count(summary.calls, "MPI call"), format_count(summary.ranks, "rank"),
             format_seconds(overhead * 1e-9),
             format_percent(overhead / std::max(static_cast<double>(summary.duration), 1.0)));
  if (summary.error != 0) {
    fmt::print(stderr, "scout: the recording stopped before the program did: {}\n", std::strerror(summary.error));
  } else if (summary.lost_ranks > 0) {
    fmt::print(stderr, "scout: {} left no log\n", format_count(summary.lost_ranks, "rank"));
  } else {
    if (summary.finished_ranks < summary.ranks) {
      fmt::print(stderr, "scout: {} never reached MPI_Finalize; the trace ends where the program stopped\n",
                 format_count(summary.ranks - summary.finished_ranks, "rank"));
    }
    return ExitStatus::success;
  }
  return ExitStatus::partial;
}

ExitStatus convert(const fs::path& experiment) {
  const fs::path logs = experiment / recording::logs_folder;
  const std::vector<LoggedJob> jobs = find_jobs(logs);
  if (jobs.empty()) throw Error("the program ended before anything was recorded");
  for (const LoggedJob& job : std::span(jobs).first(jobs.size() - 1)) {
    const fs::path other = experiment / "other-jobs" / job.name;
    convert_into(job, other);
    fmt::print(stderr, "scout: the command also ran a smaller MPI job, whose trace is in {}\n",
               printable(other.string()));
  }
  const JobSummary summary = convert_into(jobs.back(), experiment);
  std::error_code ignored;
  fs::remove_all(logs, ignored);
  return report(summary);
}

}  // namespace
}  // namespace scout::recorder

int main(int argc, char** argv) {
  using scout::ExitStatus;
  if (argc != 2) {
    std::fputs("This program is a part of `scout run`.\n", stderr);
    return static_cast<int>(ExitStatus::usage);
  }
  unsetenv("DEBUGINFOD_URLS");  // or libdw would ask a server about every library
  try {
    return static_cast<int>(scout::recorder::convert(argv[1]));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "scout: %s\n", scout::printable(error.what()).c_str());
    return static_cast<int>(ExitStatus::input_output);
  }
}
