// The dependencies between records, as steps along each thread: a logical send arrives at a gate, and a logical receive
// passes it once all have arrived.
#pragma once

#include "analyzer/local_trace.hpp"

namespace scout {

struct Dependency {
  enum class Kind : std::uint8_t {
    message,     ///< named by its send
    handshake,   ///< likewise
    collective,  ///< named by the worker that owns the instance
    team,        ///< named by the master of the process
  };

  [[nodiscard]] std::uint64_t key() const { return std::uint64_t(kind) << 56 | std::uint64_t{owner} << 32 | number; }

  Kind kind;
  std::uint32_t owner;
  std::uint32_t number;
};

struct Step {
  enum class Action : std::uint8_t {
    arrive,
    pass,
    relay,  ///< arrives at a gate that, once open, arrives at the next
  };

  Position position;
  Ticks time;
  Action action;
  Dependency dependency;
  std::uint32_t count = 1;  ///< how many take the same action at the gate
  Rank receiver = {};       ///< of a message
  bool is_silent = false;   ///< it keeps the order, but neither gives nor takes a time
};

enum class Purpose : std::uint8_t {
  clock_correction,  ///< what the records themselves prove, also among threads
  ideal_network,     ///< what MPI calls need from each other, between MPI_Init and MPI_Finalize
};

/// The steps of one process.
class Steps {
 public:
  Steps(const Share& share, const TracedProcess& process, Purpose purpose, Column<std::uint64_t>& scratch);

  /// Calls `visit(Step)` in the order of a thread's records.
  [[gnu::flatten]] void for_each(const Thread& thread, auto visit) const {
    const Position first = thread.first_position;
    std::span<PostedSend> sends = TracedProcess::rows_on(thread, process_.posted_sends, &PostedSend::posting);
    std::span<Receive> receives = TracedProcess::rows_on(thread, process_.mpi.receives, &Receive::completion);
    std::span<std::uint64_t> others = others_;
    take_while(others, [&](std::uint64_t other) { return position_of(other) < first; });
    const auto time_at = [&](Position position) { return thread.calls[thread.row_at(position - first)].enter; };
    while (true) {
      const Position send = sends.empty() ? absent : sends.front().posting;
      const Position receive = receives.empty() ? absent : receives.front().completion;
      const Position other = others.empty() ? absent : position_of(others.front());
      const Position next = std::min({send, receive, other});
      if (next == absent || next - first >= thread.positions) return;
      if (next == send) {
        const Dependency dependency{Dependency::Kind::message, thread.location, send - first};
        visit(Step{send - first, time_at(send) + sends[0].offset, Step::Action::arrive, dependency, 1,
                   sends[0].receiver});
        sends = sends.subspan(1);
      } else if (next == other) {
        visit(other_step(thread, others.front()));
        others = others.subspan(1);
      } else {
        const Dependency dependency{Dependency::Kind::message, receives[0].origin.send.location,
                                    receives[0].origin.send.position};
        visit(Step{receive - first, time_at(receive) + receives[0].offset, Step::Action::pass, dependency});
        receives = receives.subspan(1);
      }
    }
  }

 private:
  /// In the order in which they follow each other at one position.
  enum class Source : std::uint8_t {
    collective_begin,
    handshake,
    collective_end,

    fork,
    team_begin,
    barrier_enter,
    barrier_leave,
    team_end,
    join,
  };

  static Position position_of(std::uint64_t other) { return static_cast<Position>(other >> 32); }
  [[nodiscard]] Step other_step(const Thread& thread, std::uint64_t other) const;
  [[nodiscard]] Step collective_step(Position position, Source source, std::size_t row) const;
  [[nodiscard]] Step team_step(const Thread& thread, Position position, Source source, std::size_t row) const;

  const TracedProcess& process_;
  std::span<Handshake> handshakes_;
  /// The steps of collectives, handshakes and teams, by position: a position, a source and a row in each word.
  std::span<std::uint64_t> others_;
};

}  // namespace scout
