#include "io/results.hpp"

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

struct ResultFile {
  std::string_view name;
  Format format;
};

constexpr auto result_files = std::to_array<ResultFile>({{"trace.stat", Format::statistics},
                                                         {"scout.cubex", Format::report},
                                                         {"scout.partial.cubex", Format::report},
                                                         {"trace.cubex", Format::report},
                                                         {"scout.json", Format::json},
                                                         {"scout.html", Format::page},
                                                         {"scout.h5", Format::hdf5}});

Format format_of_result(std::string_view name) {
  const auto* result = std::ranges::find(result_files, name, &ResultFile::name);
  return result == result_files.end() ? Format::other : result->format;
}

std::atomic<const char*> held_lock;

bool is_taken(const fs::path& name) {
  std::error_code unknown;
  return fs::exists(fs::symlink_status(name, unknown));
}

bool has_result_names(const fs::path& directory) {
  return std::ranges::any_of(result_files, [&](const ResultFile& file) { return is_taken(directory / file.name); });
}

std::vector<fs::path> own_results(const fs::path& directory) {
  std::vector<fs::path> files;
  for (const auto& [name, format] : result_files) {
    if (is_own_output(directory / name, format)) files.push_back(directory / name);
  }
  return files;
}

/// Each failure or partial result in a row leaves one: the directory itself, then numbered ones within it.
fs::path generation(const fs::path& directory, int number) {
  return number == 1 ? directory / "scout.previous" : directory / "scout.previous" / std::to_string(number);
}

/// Of an analysis that was killed.
void remove_stale_drafts(const fs::path& directory) {
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, unreadable)) {
    const std::string file = entry.path().filename();
    const auto is_draft_of = [&](const ResultFile& result) {
      return file.starts_with(fmt::format(".{}.", result.name));
    };
    if (file.ends_with(".draft") && std::ranges::any_of(result_files, is_draft_of)) unlink(entry.path().c_str());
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
  const std::vector<fs::path> files = own_results(directory_);
  if (files.empty()) return;
  if (const fs::path first = generation(directory_, 1); is_taken(first) && !is_directory(symlink_status(first))) {
    throw Error(first.string() + " is in the way of the earlier results. Move it, or choose another output");
  }
  int number = 1;
  while (has_result_names(generation(directory_, number))) ++number;
  const fs::path previous = generation(directory_, number);
  if (mkdir(previous.c_str(), 0777) != 0 && errno != EEXIST) throw_system_error("cannot create " + previous.string());
  for (const fs::path& file : files) {
    if (rename(file.c_str(), (previous / file.filename()).c_str()) != 0) {
      throw_system_error(fmt::format("cannot move {} to {}", file.string(), previous.string()));
    }
  }
}

void ResultDirectory::discard_earlier_results() const {
  int count = 0;
  for (std::error_code missing; is_directory(symlink_status(generation(directory_, count + 1), missing));) ++count;
  for (; count > 0; --count) {
    for (const fs::path& file : own_results(generation(directory_, count))) unlink(file.c_str());
    rmdir(generation(directory_, count).c_str());
  }
}

std::string ResultDirectory::why_kept(const std::string& name) const {
  return scout::why_kept(directory_ / name, format_of_result(name));
}

const Draft& ResultDirectory::draft(const std::string& name) {
  return drafts_.emplace_front(directory_ / name, format_of_result(name));
}

std::vector<std::string> ResultDirectory::publish() {
  const auto format_of = [](const Draft& draft) { return format_of_result(draft.destination().filename().string()); };
  drafts_.sort([&](const Draft& a, const Draft& b) { return format_of(a) > format_of(b); });
  std::vector<std::string> names;
  for (Draft& draft : drafts_) {
    draft.publish();
    names.insert(names.begin(), draft.destination().filename());
  }
  return names;
}

}  // namespace scout
