// The processes of an analysis. This is the only code that calls MPI.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "model/pack.hpp"
#include "scout/error.hpp"

namespace scout {

/// Whether mpiexec, srun or their like started this process. A batch job alone does not count.
bool is_launched();
/// Whether this process speaks for all. It is known before MPI is initialised.
bool is_first_launched();

class Network {
 public:
  struct Message {
    std::uint32_t process = 0;  ///< the receiver; after delivery, the sender
    Bytes bytes;
  };
  struct Flags {
    bool has_more = false;
    bool has_failed = false;
  };

  /// Without MPI there is one process, and MPI is never initialised.
  explicit Network(bool use_mpi);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;
  ~Network();

  [[nodiscard]] std::uint32_t process() const { return process_; }
  [[nodiscard]] std::uint32_t processes() const { return processes_; }
  /// How many processes share this one's memory.
  [[nodiscard]] std::uint32_t neighbours() const { return neighbours_; }
  /// Collective: the threads for each process. If none are asked for, the usable cores divided by the processes that
  /// share them.
  [[nodiscard]] unsigned agree_on_threads(unsigned wanted) const;

  /// Collective: replaces the messages by those for this process, and returns the flags that any process has set. A
  /// pair of processes with nothing to say costs nothing.
  Flags round(std::vector<Message>& messages, Flags flags);
  /// Whether a process that has failed waits in a round.
  bool is_alarmed();
  /// Collective, after a failed round: the error of the first process that has one.
  Error agree_on_error(const std::optional<Error>& own);

  // Messages outside rounds.
  void tell(Message message);
  std::optional<Message> listen();
  /// Collective, called over and over while this process is idle: whether all are, and no message is under way.
  bool is_silent();

 private:
  struct State;

  std::unique_ptr<State> state_;  ///< only with MPI
  std::uint32_t process_ = 0;
  std::uint32_t processes_ = 1;
  std::uint32_t neighbours_ = 1;
  unsigned cores_ = 1;
};

}  // namespace scout
