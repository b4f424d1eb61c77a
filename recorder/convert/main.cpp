// Turns a folder of logs into an experiment. It is a program of its own so that `scout` starts without libdw.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "job.hpp"
#include "recording.hpp"
#include "scout/text.hpp"

namespace scout::recorder {
namespace {

namespace fs = std::filesystem;

constexpr const char* anchor = "traces.otf2";

/// What an MPI job left: logs, or an experiment of Score-P's.
struct LoggedJob {
  fs::path folder;
  std::vector<LogFile> logs;
  Content content = Content::nothing;
  bool has_trace = false;
  std::uint64_t bytes = 0;
};

bool has_unrecorded_job(const fs::path& logs) {
  std::error_code missing;
  return exists(logs / recording::other_mpi_file) || exists(logs / recording::unanswered_file) ||
         (file_size(logs / recording::ranks_file, missing) > 0 && !missing);
}

/// The largest that has a trace comes last. Those that tell less than others, such as a script that starts them, are
/// left out.
std::vector<LoggedJob> find_jobs(const fs::path& logs) {
  std::vector<LoggedJob> jobs;
  Content best = has_unrecorded_job(logs) ? Content::mpi : Content::samples;
  for (const auto& entry : fs::directory_iterator(logs)) {
    const std::string name = entry.path().filename();
    const bool is_score_p = name.starts_with(recording::score_p_folder);
    if (!entry.is_directory() || !(is_score_p || recording::is_number(name))) continue;
    LoggedJob job{entry, is_score_p ? std::vector<LogFile>() : find_logs(entry)};
    if (!is_score_p && job.logs.empty()) continue;
    job.content = is_score_p ? Content::mpi : job_content(job.logs);
    best = std::max(best, job.content);
    job.has_trace = !is_score_p || exists(job.folder / anchor);
    for (const auto& file : fs::recursive_directory_iterator(entry)) {
      if (file.is_regular_file()) job.bytes += file.file_size();
    }
    jobs.push_back(std::move(job));
  }
  std::erase_if(jobs, [&](const LoggedJob& job) { return job.content < best; });
  std::ranges::sort(jobs, {}, [](const LoggedJob& job) {
    return std::tuple(job.has_trace, job.bytes, job.folder.native().size(), job.folder);
  });
  return jobs;
}

/// Replaces nothing. The anchor appears last, so a trace that has one is whole.
void move_contents(const fs::path& from, const fs::path& to) {
  std::vector<fs::path> files(fs::directory_iterator(from), {});
  std::ranges::sort(files, {}, [](const fs::path& file) { return file.filename() == anchor; });
  for (const fs::path& file : files) {
    if (const fs::path target = to / file.filename(); exists(symlink_status(target))) {
      throw Error(target.string() + " is in the way of the trace");
    }
  }
  create_directories(to);
  for (const fs::path& file : files) rename(file, to / file.filename());
  remove(from);
}

void report(const JobSummary& summary) {
  const auto overhead = static_cast<double>(summary.overhead);
  std::string what = summary.calls > 0 ? fmt::format("{} on {}", format_count(summary.calls, "MPI call"),
                                                     format_count(summary.ranks, "rank"))
                                       : "a program without MPI";
  if (summary.parallel_regions > 0) what += ", with " + format_count(summary.parallel_regions, "parallel region");
  fmt::print(stderr, "scout: recorded {}, at an estimated overhead of {} ({})\n", what, format_seconds(overhead * 1e-9),
             format_percent(overhead / std::max(static_cast<double>(summary.duration), 1.0)));
  for (const std::string& call : summary.facts.unknown_calls) {
    fmt::print(stderr, "scout: the trace has the time of {}, but not what it communicated\n", call);
  }
  for (const std::string& file : summary.replaced_files)
    fmt::print(stderr, "scout: {} is no longer the file that ran, so its functions have no names\n", printable(file));
}

/// Nothing is moved into the experiment until all jobs are converted.
ExitStatus convert(const fs::path& logs, const fs::path& drafts, const fs::path& experiment,
                   const std::vector<std::string>& command) {
  std::vector<LoggedJob> jobs = find_jobs(logs);
  if (jobs.empty() || !jobs.back().has_trace) {
    if (command.empty()) throw Error("the program ended before anything was recorded");
    throw Error("nothing was recorded: " + why_nothing_was_recorded(logs, command),
                static_cast<ExitStatus>(recording::nothing_recorded));
  }
  const RunFacts facts = RunFacts::of_command(logs, jobs.size());
  JobSummary summary;
  for (LoggedJob& job : jobs) {
    if (job.logs.empty()) {
      write_run_file(logs, job.folder, facts);
      summary = {.facts = facts};
    } else {
      job.folder = drafts / job.folder.filename();
      create_directories(job.folder);
      summary = convert_job(job.logs, job.folder, facts);
    }
  }
  for (const LoggedJob& job : std::span(jobs).first(jobs.size() - 1)) {
    const fs::path other = experiment / recording::other_jobs_folder / job.folder.filename();
    move_contents(job.folder, other);
    fmt::print(stderr, "scout: the command ran another MPI job, which is in {}\n", printable(other.string()));
  }
  move_contents(jobs.back().folder, experiment);

  if (jobs.back().logs.empty()) {
    fmt::print(stderr, "scout: the program has Score-P in it, which recorded the trace\n");
  } else {
    report(summary);
  }
  for (const std::string& clause : summary.facts.shortcomings) fmt::print(stderr, "scout: {}\n", printable(clause));
  return summary.facts.shortcomings.empty() ? ExitStatus::success : ExitStatus::partial;
}

}  // namespace
}  // namespace scout::recorder

int main(int argc, char** argv) {
  using scout::ExitStatus;
  if (argc < 3) {
    std::fputs("This program is a part of `scout run`.\n", stderr);
    return static_cast<int>(ExitStatus::usage);
  }
  unsetenv("DEBUGINFOD_URLS");  // or libdw would ask a server about every library
  const std::filesystem::path drafts = std::filesystem::path(argv[1]) / ".scout-drafts";
  ExitStatus status = ExitStatus::input_output;
  std::error_code ignored;
  remove_all(drafts, ignored);  // of a conversion that was interrupted
  try {
    status = scout::recorder::convert(argv[1], drafts, argv[2], {argv + 3, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "scout: %s\n", scout::printable(error.what()).c_str());
    if (const auto* known = dynamic_cast<const scout::Error*>(&error)) status = known->status();
  }
  remove_all(drafts, ignored);
  return static_cast<int>(status);
}
