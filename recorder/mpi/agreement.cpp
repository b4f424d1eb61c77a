#include "agreement.hpp"

#include <dirent.h>
#include <mpi.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <set>

#include "library/basics.hpp"
#include "status_files.hpp"

namespace scout::recorder {
namespace {

constexpr Nanoseconds second = 1'000'000'000;

/// How long rank 0 may take to say yes.
Nanoseconds time_to_decide(int ranks) { return 7 * second + ranks * (second / 10'000); }

/// It starts with the number of the job. Its tag and length tell it from a message of a rank without the recorder.
using Decision = std::array<int, 23>;
constexpr int decision_tag = 32'749;

/// Counts its pauses and not the time, so that a rank that was suspended still finds the message.
std::optional<int> receive_decision(int sender, int ranks) {
  constexpr Nanoseconds pause = 500'000;
  for (Nanoseconds left = time_to_decide(ranks) + 5 * second; left > 0; left -= pause, usleep(pause / 1000)) {
    Decision decision{};
    MPI_Status status;
    int has_come = 0;
    int length = 0;
    PMPI_Iprobe(sender, decision_tag, MPI_COMM_WORLD, &has_come, &status);
    if (has_come != 0) PMPI_Get_count(&status, MPI_INT, &length);
    if (length != std::ssize(decision)) continue;
    PMPI_Recv(decision.data(), length, MPI_INT, sender, decision_tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return decision[0];
  }
  write_status(recording::unanswered_file, "");
  return std::nullopt;
}

std::string first_variable(std::initializer_list<const char*> names, const std::string& fallback) {
  const auto* name = std::ranges::find_if(names, [](const char* each) { return std::getenv(each) != nullptr; });
  return name != names.end() ? std::getenv(*name) : fallback;
}

}  // namespace

// The files of other jobs must not count. Not every launcher names the job, but then each rank counts only once.
Agreement::Agreement(std::string logs, const std::string& host) : logs_(std::move(logs)) {
  const std::string job = first_variable({"PMIX_NAMESPACE", "PMI_JOBID", "PALS_APID"}, "");
  const std::string process = host + '-' + std::to_string(getpid()) + '-' + std::to_string(now());
  prefix_ = recording::ranks_file + ('.' + std::to_string(std::hash<std::string>()(job)) + '.');
  file_ = prefix_ + first_variable({"PMI_RANK"}, process) + '@' + process;
  if (!write_status(file_.c_str(), "")) write_status(recording::failure_file, std::strerror(errno));
}

Agreement::~Agreement() { unlink((logs_ + '/' + file_).c_str()); }

int Agreement::count_registered() const {
  DIR* folder = opendir(logs_.c_str());
  if (folder == nullptr) return 0;
  std::set<std::string> ranks;
  while (const dirent* entry = readdir(folder)) {
    const std::string_view name = entry->d_name;
    if (name.starts_with(prefix_)) ranks.emplace(name.substr(0, name.find('@')));
  }
  closedir(folder);
  return static_cast<int>(ranks.size());
}

std::optional<int> Agreement::decide(int ranks) const {
  const Nanoseconds start = now();
  const auto is_in_time = [&] { return now() - start < time_to_decide(ranks); };
  for (int present = count_registered(); present < ranks; usleep(20'000), present = count_registered()) {
    if (now() - start < 2 * second) continue;
    write_status(recording::ranks_file, std::to_string(present) + " of " + std::to_string(ranks));
    return std::nullopt;
  }
  // A command may start several jobs. Each gets the next free number.
  int error = EEXIST;
  int job = 0;
  while (error == EEXIST && is_in_time()) error = mkdir(folder_of(++job).c_str(), 0777) == 0 ? 0 : errno;
  if (error == 0 && (ranks == 1 || is_in_time())) return job;
  write_status(recording::failure_file, is_in_time() ? std::strerror(error) : "the file system answered too slowly");
  return std::nullopt;
}

// The decision goes down a binomial tree: a rank gets it from the one that lacks its highest bit.
std::optional<std::string> Agreement::agree(int rank, int ranks) const {
  const std::int64_t highest_bit = std::bit_floor(static_cast<unsigned>(rank));
  const auto job = rank == 0 ? decide(ranks) : receive_decision(rank - static_cast<int>(highest_bit), ranks);
  if (!job) return std::nullopt;
  const Decision decision{*job};
  for (std::int64_t bit = rank == 0 ? 1 : 2 * highest_bit; rank + bit < ranks; bit *= 2) {
    PMPI_Send(decision.data(), decision.size(), MPI_INT, rank + static_cast<int>(bit), decision_tag, MPI_COMM_WORLD);
  }
  return folder_of(*job);
}

}  // namespace scout::recorder
