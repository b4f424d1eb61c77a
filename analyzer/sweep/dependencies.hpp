// The dependencies between records. Each has logical senders and logical receivers, and no receiver can go on before
// all senders have come. A thread's part in them is a sequence of steps.
#pragma once

#include "analyzer/detect/detect.hpp"

namespace scout {

class Dependency {
 public:
  enum class Kind : std::uint8_t {
    message,     ///< named by the location and the position of its send
    handshake,   ///< likewise
    wait,        ///< known only because a call waited for it; named by the location and the number of its point
    device,      ///< within the process, so the rule of a sweep follows it by itself
    collective,  ///< numbered by the worker that owns the instance
    window,      ///< likewise, of a fence or another collective on a window
    team,        ///< numbered by the master thread of the process
  };

  Dependency() = default;
  Dependency(Kind kind, std::uint32_t owner, std::uint32_t number)
      : key_(std::uint64_t(kind) << 56 | std::uint64_t{owner} << 32 | number) {}

  [[nodiscard]] Kind kind() const { return static_cast<Kind>(key_ >> 56); }
  [[nodiscard]] std::uint32_t owner() const { return key_ >> 32 & 0xffffff; }
  [[nodiscard]] std::uint32_t number() const { return static_cast<std::uint32_t>(key_); }
  [[nodiscard]] std::uint64_t key() const { return key_; }
  /// Whether it can have several senders or receivers.
  [[nodiscard]] bool is_counted() const { return kind() >= Kind::collective; }

 private:
  std::uint64_t key_ = 0;
};

struct Step {
  enum class Action : std::uint8_t {
    send,
    receive,
    relay,  ///< sends to a dependency that, once it is met, sends to the next
    none,   ///< only tells the rule of a sweep something
  };

  Position position;
  Ticks time;  ///< 0 for the dependencies that clocks need not respect
  Action action;
  Dependency dependency;
  std::uint32_t count = 1;  ///< how many take the same action on it
  Rank receiver = {};       ///< of a message
  bool is_silent = false;   ///< it keeps the order, but neither gives nor takes a time
};

/// The steps of one process.
class Steps {
 public:
  /// What the records themselves prove, also among threads. Clocks must respect that.
  Steps(const TracedProcess& process, const Matches& matches, const Threading& threading,
        Column<std::uint64_t>& scratch);
  /// All that MPI calls need from each other between MPI_Init and MPI_Finalize.
  Steps(const TracedProcess& process, const Matches& matches, const Waits& waits, Column<std::uint64_t>& scratch);

  /// Calls `visit(Step)` in the order of a thread's records.
  [[gnu::flatten]] void for_each(const Thread& thread, auto visit) const {
    const Position first = thread.first_position;
    std::span<PostedSend> sends = rows_on(thread, sends_, &PostedSend::posting);
    std::span<Receive> receives = rows_on(thread, matches_.receives, &Receive::completion);
    std::span<std::uint64_t> others = others_.rows();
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
        visit(
            Step{send - first, time_at(send) + sends[0].offset, Step::Action::send, dependency, 1, sends[0].receiver});
        sends = sends.subspan(1);
      } else if (next == other) {
        visit(other_step(thread, others.front()));
        others = others.subspan(1);
      } else {
        const Dependency dependency{Dependency::Kind::message, receives[0].matched.send.location,
                                    receives[0].matched.send.position};
        visit(Step{receive - first, time_at(receive) + receives[0].offset, Step::Action::receive, dependency});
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
    cause,
    wait,
    fork,
    team_begin,
    barrier_enter,
    barrier_leave,
    team_end,
    join,
  };

  static constexpr int row_bits = 28;
  static constexpr std::uint64_t row_mask = (1 << row_bits) - 1;

  static Position position_of(std::uint64_t other) { return static_cast<Position>(other >> 32); }
  void add(Position position, Source source, std::size_t row);
  Steps(const TracedProcess& process, const Matches& matches, Column<std::uint64_t>& scratch);
  void end_source();
  void add_collectives(bool (*counts)(const Collective&));
  void add_handshakes(const Dependencies& dependencies);
  void add_waits(const Waits& waits);
  void add_teams(std::size_t thread);
  [[nodiscard]] Position position_in_process(Ref record) const {
    return process_.threads[record.location - process_.master().location].first_position + record.position;
  }

  [[nodiscard]] Step other_step(const Thread& thread, std::uint64_t other) const;
  [[nodiscard]] Step collective_step(Position position, Ticks enter, Source source, std::size_t row) const;
  [[nodiscard]] Step team_step(const Thread& thread, Position position, Source source, std::size_t row) const;

  const TracedProcess& process_;
  const ProcessMatches& matches_;
  const Threading* threading_ = nullptr;
  const Slice<PostedSend>& sends_;
  const Slice<DependencySizes>& sizes_;  ///< by collective
  std::span<Handshake> handshakes_;
  std::span<CausePoint> causes_;
  /// All steps but those of messages, by position: a position, a source and a row in each word.
  Column<std::uint64_t>& others_;
  std::size_t merged_ = 0;
};

inline Step Steps::other_step(const Thread& thread, std::uint64_t other) const {
  using enum Step::Action;
  const Position position = position_of(other) - thread.first_position;
  const auto source = static_cast<Source>(other >> row_bits & 15);
  const auto row = static_cast<std::uint32_t>(other & row_mask);
  if (source >= Source::fork) return team_step(thread, position, source, row);
  if (source == Source::wait) return {position, 0, receive, {Dependency::Kind::wait, thread.location, row}};
  if (source == Source::cause)
    return {position, 0, send, {Dependency::Kind::wait, causes_[row].waiter, causes_[row].point}};
  if (source == Source::handshake) {
    const Ref sent = handshakes_[row].send;
    return {position,
            0,
            handshakes_[row].is_sender ? receive : send,
            {Dependency::Kind::handshake, sent.location, sent.position}};
  }
  return collective_step(position, thread.calls[thread.row_at(position)].enter, source, row);
}

inline Step Steps::collective_step(Position position, Ticks enter, Source source, std::size_t row) const {
  const Collective& collective = matches_.collectives[row];
  const DependencyRole role = collective.role;
  const DependencySizes sizes = sizes_[row];
  const auto kind = collective.sequence == Sequence::window ? Dependency::Kind::window : Dependency::Kind::collective;
  const auto [owner, own] = collective.dependency;
  if (source == Source::collective_begin) {
    const Step::Action action = role.relays ? Step::Action::relay : Step::Action::send;
    return {position, enter + collective.begin_offset, action, {kind, owner, own}, sizes.senders, {}, !role.is_awaited};
  }
  const Dependency awaited{kind, owner, role.is_scan ? own - 1 : role.is_inter ? own ^ 1 : own};
  return {position, enter + collective.end_offset, Step::Action::receive, awaited, sizes.receivers, {}, !role.awaits};
}

}  // namespace scout
