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
/// A task of a launcher can initialise MPI only once. Returns whether no earlier scout of this task has asked.
bool claim_launched_task();
/// Before MPI is initialised: tells it to use shared memory if all processes are on one node, unless the user has
/// chosen.
void spare_network_on_one_node();
/// Whether this process prints for all. It is known before MPI is initialised.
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
  /// They share its memory.
  [[nodiscard]] std::uint32_t processes_on_node() const { return processes_on_node_; }
  /// Collective: the threads for each process. If none are asked for, the usable cores divided by the processes that
  /// share them.
  [[nodiscard]] unsigned agree_on_threads(unsigned wanted) const;

  /// Collective: replaces the messages by those for this process, and returns the flags that any process has set. A
  /// pair of processes with nothing to say costs nothing.
  Flags round(std::vector<Message>& messages, Flags flags);
  /// Whether a process that has failed waits in a round.
  bool has_failure_notice();
  /// Collective, after a failed round: the error of the first process that has one.
  Error agree_on_error(const std::optional<Error>& own);

  // Messages outside rounds.
  void send_async(Message message);
  std::optional<Message> try_receive();
  /// Collective, called over and over while this process is idle: whether all are, and no message is under way.
  bool is_quiescent();

 private:
  struct State;

  std::unique_ptr<State> state_;  ///< only with MPI
  std::uint32_t process_ = 0;
  std::uint32_t processes_ = 1;
  std::uint32_t processes_on_node_ = 1;
  unsigned cores_ = 1;
};

}  // namespace scout
