// How the ranks of a job agree on whether it is recorded.
#pragma once

#include <optional>
#include <string>

namespace scout::recorder {

/// A rank without the recorder would never answer a message, and might take it for its own. So each rank leaves a mark
/// in the file system, and rank 0 sends the first message only when it has seen them all.
///
/// Rank 0 decides alone, and the others learn of it only through MPI. So no error or stale answer of the file system
/// can make them disagree. Silence means no: rank 0 may say yes only for a time, and the others listen for longer.
class RollCall {
 public:
  /// Before MPI_Init, which every rank has entered by the time that any leaves it.
  RollCall(std::string logs, const std::string& host);
  RollCall(const RollCall&) = delete;
  RollCall& operator=(const RollCall&) = delete;
  ~RollCall();

  /// After MPI_Init. Returns the folder for the job's logs on all ranks, or on none.
  [[nodiscard]] std::optional<std::string> agree(int rank, int ranks) const;

 private:
  [[nodiscard]] int count_marks() const;
  [[nodiscard]] std::optional<int> decide(int ranks) const;
  [[nodiscard]] std::string folder_of(int job) const { return logs_ + '/' + std::to_string(job); }

  std::string logs_;
  std::string prefix_;  ///< of the marks of this job
  std::string mark_;
};

}  // namespace scout::recorder
