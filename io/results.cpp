#include "scout/results.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>

#include "scout/error.hpp"

namespace scout {
namespace {

namespace fs = std::filesystem;

constexpr std::array result_names{"scout.cubex", "scout.partial.cubex", "trace.stat", "trace.cubex",
                                  "scout.json",  "scout.html",          "scout.h5"};

std::atomic<const char*> held_lock;

bool is_taken(const fs::path& name) {
  std::error_code unknown;
  return fs::exists(fs::symlink_status(name, unknown));
}

bool has_results(const fs::path& directory) {
  return std::ranges::any_of(result_names, [&](const char* name) { return is_taken(directory / name); });
}

/// Each failure or partial result in a row leaves one: the directory itself, then numbered ones within it.
fs::path generation(const fs::path& directory, int number) {
  return number == 1 ? directory / "scout.previous" : directory / "scout.previous" / std::to_string(number);
}

/// Removes results only. Anything else that a user put there stays.
void discard_earlier_results(const fs::path& directory) {
  int count = 1;
  while (is_taken(generation(directory, count + 1))) ++count;
  for (; count > 0; --count) {
    for (const char* name : result_names) unlink((generation(directory, count) / name).c_str());
    rmdir(generation(directory, count).c_str());
  }
}

/// Of an analysis that was killed.
void remove_stale_drafts(const fs::path& directory) {
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, unreadable)) {
    const std::string file = entry.path().filename();
    const auto is_draft_of = [&](const char* name) { return file.starts_with(fmt::format(".{}.", name)); };
    if (file.ends_with(".draft") && std::ranges::any_of(result_names, is_draft_of)) unlink(entry.path().c_str());
  }
}

}  // namespace

ResultDirectory::ResultDirectory(fs::path directory)
    : directory_(directory.empty() ? "." : std::move(directory)), lock_file_(directory_ / ".scout.lock") {
  std::error_code failure;
  fs::create_directories(directory_, failure);
  if (failure) throw Error(fmt::format("cannot create {}: {}", directory_.string(), failure.message()));
  lock();
  try {
    remove_stale_drafts(directory_);
    set_aside_earlier_results();
  } catch (...) {
    abandon();
    close(lock_);
    throw;
  }
}

ResultDirectory::~ResultDirectory() {
  drafts_.clear();
  abandon();
  close(lock_);
}

void ResultDirectory::abandon() {
  if (const char* file = held_lock.exchange(nullptr)) unlink(file);
}

void ResultDirectory::lock() {
  lock_ = open(lock_file_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
  if (lock_ < 0) {
    throw Error(fmt::format("cannot write to {}: {}. Name another place with --output DIR", directory_.string(),
                            std::generic_category().message(errno)));
  }
  // Some parallel file systems have no locks. A file that lost its name was held until a moment ago.
  struct stat status {};
  const bool is_held = flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (is_held || (fstat(lock_, &status) == 0 && status.st_nlink == 0)) {
    close(lock_);
    throw Error(
        fmt::format("another scout is writing to {}. If a launcher started both, it was not recognised: add --mpi",
                    directory_.string()));
  }
  held_lock = lock_file_.c_str();
}

void ResultDirectory::set_aside_earlier_results() const {
  if (!has_results(directory_)) return;
  int number = 1;
  while (has_results(generation(directory_, number))) ++number;
  const fs::path previous = generation(directory_, number);
  if (mkdir(previous.c_str(), 0777) != 0 && errno != EEXIST) throw_system_error("cannot create " + previous.string());
  for (const char* name : result_names) {
    if (rename((directory_ / name).c_str(), (previous / name).c_str()) != 0 && errno != ENOENT) {
      throw_system_error(fmt::format("cannot move {} to {}", (directory_ / name).string(), previous.string()));
    }
  }
}

const Draft& ResultDirectory::draft(const std::string& name) { return drafts_.emplace_front(directory_ / name); }

std::vector<std::string> ResultDirectory::publish(bool is_partial) {
  std::vector<std::string> names;
  for (Draft& draft : drafts_) {
    draft.publish();
    names.insert(names.begin(), draft.destination().filename());
  }
  if (!is_partial) discard_earlier_results(directory_);
  return names;
}

}  // namespace scout
