#include "cli/job_watch.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "recorder/recording.hpp"

namespace scout::cli {
namespace {

namespace fs = std::filesystem;

recorder::Nanoseconds now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// It waits for the lock, since each attempt to take it would make NFS write the log to its server. On a file system
// without locks it returns at once, which tells nothing new.
recorder::Nanoseconds await_death(const fs::path& log) {
  const int file = open(log.c_str(), O_RDONLY | O_CLOEXEC);
  flock(file, LOCK_SH);
  close(file);
  return now();
}

}  // namespace

JobWatch::JobWatch(fs::path logs) : logs_(std::move(logs)), begin_(now()) {}

void JobWatch::look() {
  const bool is_due = now() >= next_round_;
  take_notes(is_due);
  if (!is_due) return;
  next_round_ = now() + (now() - begin_) / 50;  // ever less often, to spare a shared file system
  std::error_code error;
  for (fs::directory_iterator entry(logs_, error), end; !error && entry != end; entry.increment(error)) {
    if (recording::is_number(entry->path().filename().native()) && !jobs_.contains(*entry)) watch(*entry);
  }
}

void JobWatch::finish() { take_notes(true); }

void JobWatch::watch(const fs::path& folder) try {
  const fs::path log = folder / "0.0";
  recorder::LogHeader header;
  std::ifstream(log).read(reinterpret_cast<char*>(&header), sizeof header);
  if (header.last_seen == 0) return;  // it may not be locked yet
  std::packaged_task waiter(await_death);
  Job job{header.last_seen - now(), waiter.get_future()};
  std::thread(std::move(waiter), log).detach();  // the process may outlive the command
  jobs_.emplace(folder, std::move(job));
} catch (const std::system_error&) {  // without a thread, the next round tries again
}

void JobWatch::take_notes(bool also_of_the_living) {
  for (auto& [folder, job] : jobs_) {
    if (!job.death.valid()) continue;
    const bool is_dead = job.death.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    if (!is_dead && !also_of_the_living) continue;
    const Nanoseconds alive = is_dead ? job.death.get() : now();
    std::ofstream(folder / recording::alive_file, std::ios::app) << alive + job.offset << '\n';
  }
}

}  // namespace scout::cli
