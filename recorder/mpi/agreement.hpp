// How the ranks of a job agree on whether it is recorded.
#pragma once

#include <optional>
#include <string>

namespace scout::recorder {

/// A rank without the recorder would never answer a message, and might take it for its own. So each rank creates a file
/// among the logs, and rank 0 sends the first message only when it has seen them all.
///
/// Rank 0 decides alone, and the others learn of it only through MPI. So no error or stale answer of the file system
/// can make them disagree. No message means no: rank 0 may say yes only for a time, and the others listen for longer.
class Agreement {
 public:
  /// Before MPI_Init, which every rank has entered by the time that any leaves it.
  Agreement(std::string logs, const std::string& host);
  Agreement(const Agreement&) = delete;
  Agreement& operator=(const Agreement&) = delete;
  ~Agreement();

  /// After MPI_Init. Returns the folder for the job's logs on all ranks, or on none.
  [[nodiscard]] std::optional<std::string> agree(int rank, int ranks) const;

 private:
  [[nodiscard]] int count_registered() const;
  [[nodiscard]] std::optional<int> decide(int ranks) const;
  [[nodiscard]] std::string folder_of(int job) const { return logs_ + '/' + std::to_string(job); }

  std::string logs_;
  std::string prefix_;  ///< of the files of this job
  std::string file_;
};

}  // namespace scout::recorder
