#include "cli/logs.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <set>
#include <utility>

#include "cli/process.hpp"
#include "io/text/formats.hpp"
#include "recorder/recording.hpp"
#include "scout/text.hpp"

namespace scout::cli {
namespace {

namespace fs = std::filesystem;

/// The entries of a folder whose names pass a test. None if it is no folder.
template <class Test>
std::vector<fs::path> entries_named(const fs::path& folder, Test test) {
  std::error_code ignored;
  std::vector<fs::path> entries(fs::directory_iterator(folder, ignored), {});
  std::erase_if(entries, [&](const fs::path& entry) { return !test(entry.filename().string()); });
  return entries;
}

std::vector<fs::path> log_files(const fs::path& logs) {
  std::vector<fs::path> files;
  for (const fs::path& job : entries_named(logs, recording::is_number)) {
    std::ranges::copy(entries_named(job, recording::is_log), std::back_inserter(files));
  }
  return files;
}

/// On a file system without locks, it succeeds.
bool lock(int descriptor, int kind) { return flock(descriptor, kind | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

/// Gives processes that are just ending a moment.
template <class Test>
bool holds_soon(Test test) {
  for (int attempt = 0; attempt < 300; ++attempt, usleep(10'000)) {
    if (test()) return true;
  }
  return false;
}

bool is_being_written(const fs::path& log) {
  const int descriptor = open(log.c_str(), O_RDONLY | O_CLOEXEC);
  const bool is_free = descriptor < 0 || lock(descriptor, LOCK_SH);
  close(descriptor);
  return !is_free;
}

Error still_recorded(const fs::path& logs) {
  return Error(fmt::format("{0} is still being recorded. When the program has ended, `scout {0}` analyses it",
                           logs.parent_path().string()));
}

/// Whether a trace, or the results of its analysis, would need this name.
bool is_name_in_experiment(const std::string& name) {
  static const std::set<std::string> names{
      "traces",      "traces.def",          samples_file,    recording::run_file, recording::other_jobs_folder,
      "scout.cubex", "scout.partial.cubex", "scout.json",    "scout.html",        "scout.h5",
      "trace.stat",  "MANIFEST.md",         "profile.cubex", "scorep.cfg",        "scorep.filter"};
  return name.ends_with(".otf2") || names.contains(name);
}

/// For the trace, if the program took one of those names for a file of its own.
fs::path separate_place(const fs::path& experiment) {
  fs::path place = experiment / "scout_trace";
  for (int number = 2; exists(symlink_status(place)); ++number)
    place = experiment / fmt::format("scout_trace_{}", number);
  return place;
}

}  // namespace

// Programs inherit the descriptor, so that the lock outlasts a `scout run` that is killed.
Logs::Logs(fs::path folder)
    : folder_(std::move(folder)), lock_(open((folder_ / recording::ranks_file).c_str(), O_RDWR | O_CREAT, 0666)) {
  if (lock_ < 0) throw_system_error("cannot write to " + folder_.parent_path().string());
  if (holds_soon([&] { return lock(lock_, LOCK_EX); })) return;
  close(lock_);
  throw still_recorded(folder_);
}

Logs::~Logs() { close(lock_); }

bool Logs::are_being_written() const { return std::ranges::any_of(log_files(folder_), is_being_written); }

std::optional<Logs::Converted> Logs::convert(std::vector<std::string> command) {
  const std::vector<fs::path> logs = log_files(folder_);
  for (const fs::path& log : logs) {
    if (!holds_soon([&] { return !is_being_written(log); })) throw still_recorded(folder_);
  }
  // A log that was begun is kept, even if this node sees nothing in it yet.
  if (std::ranges::any_of(logs, [](const fs::path& log) {
        return !fs::is_empty(log) && !log.parent_path().filename().native().starts_with(recording::without_mpi);
      }))
    command.clear();
  const fs::path experiment = folder_.parent_path();
  const std::vector<fs::path> taken = entries_named(experiment, is_name_in_experiment);
  const fs::path place = taken.empty() ? experiment : separate_place(experiment);
  command.insert(command.begin(), {recorder_folder() / converter, folder_, place});
  const int result = run_to_end(command).status;
  if (result == recording::nothing_recorded) return std::nullopt;
  const auto status = static_cast<ExitStatus>(result);
  if (status != ExitStatus::success && status != ExitStatus::partial) {
    throw Error(
        fmt::format("there is no trace yet. The logs are kept, and `scout {}` tries again", experiment.string()));
  }
  remove();
  if (!taken.empty()) {
    fmt::print(stderr, "scout: {} is there already, so the trace goes to {}\n", printable(taken.front().string()),
               printable(place.string()));
    std::error_code ignored;  // the link only lets the experiment's own path name the trace too
    create_symlink(place.filename() / "traces.otf2", fs::path(place) += ".otf2", ignored);
  }
  return Converted{place, status};
}

void Logs::remove() {
  std::error_code ignored;
  for (const fs::path& job : entries_named(folder_, recording::is_number)) {
    if (!fs::is_directory(symlink_status(job))) continue;
    const auto is_ours = [](const std::string& name) {
      return recording::is_log(name) || recording::is_status_file(name);
    };
    for (const fs::path& file : entries_named(job, is_ours)) fs::remove(file, ignored);
    fs::remove(job, ignored);
  }
  for (const fs::path& file : entries_named(folder_, recording::is_status_file)) fs::remove(file, ignored);
  close(std::exchange(lock_, -1));  // NFS keeps a file in its folder while it is open
  fs::remove(folder_, ignored);
}

void convert_leftover_logs(const fs::path& experiment) {
  std::error_code ignored;
  fs::path folder = experiment / recording::logs_folder;
  if (!exists(folder, ignored) && !exists(experiment / "traces.otf2", ignored)) {
    folder = experiment / recording::first_logs_folder;
  }
  if (!exists(folder / recording::ranks_file, ignored)) return;
  Logs logs(folder);
  if (exists(folder / recording::ranks_file)) logs.convert();  // unless another scout did meanwhile
}

}  // namespace scout::cli
