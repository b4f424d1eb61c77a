// The forward sweep takes each logical receive after its logical sends, and with it all that follows on its thread.
// What that does to the times is up to a rule, which has:
//
//   Clock                            how far a thread has come; its `time` decides where a cycle is broken
//   Time                             what logical senders pass on; `merge` keeps the later one, and `Time{}` is none
//   void read(Clock&, StepHead, const std::byte*& in)   moves on to a step, by what `DependencyGraph::add` was given
//   Time send(const Clock&, LocationId)
//   void receive(Clock&, const Time&, LocationId)
#pragma once

#include <deque>
#include <set>
#include <unordered_map>

#include "analyzer/sweep/graph.hpp"

namespace scout {

template <class Rule>
class ForwardWalker {
  /// The logical senders that have come.
  struct Arrivals {
    void add(const Arrivals& more) {
      count == 0 ? void(time = more.time) : time.merge(more.time);
      count += more.count;
      relays |= more.relays;
    }

    typename Rule::Time time = {};
    std::uint32_t count = 0;
    bool relays = false;
  };

 public:
  struct Signal {
    enum class Kind : std::uint8_t { arrival, subscription, met };

    [[nodiscard]] std::uint64_t key() const { return dependency | std::uint64_t(kind) << 60; }
    void merge(const Signal& other) { arrivals.add(other.arrivals); }

    std::uint64_t dependency = 0;
    Arrivals arrivals;        ///< of a subscription, only their number: how many wait
    std::uint32_t total = 0;  ///< of its logical senders, or of its receivers
    WorkerId sender;
    Kind kind{};
  };

  ForwardWalker(const Sweep& sweep, const Graph<std::byte>& steps, Rule& rule, DefectLog& defects)
      : sweep_(sweep), bytes_(steps), rule_(rule), defects_(defects), cursors_(bytes_.items.size()) {
    for (std::uint32_t i = 0; i < cursors_.size(); ++i) {
      cursors_[i] = {.next = bytes_.items[i].begin(), .end = bytes_.items[i].end()};
      ready_.push_back(i);
    }
  }

  [[gnu::flatten]] bool advance(Signals<Signal>& signals) {
    // Short turns keep a thread that never waits from running far ahead, and filling the table of dependencies.
    for (int turns = 0; turns < 256 && !ready_.empty(); ++turns) {
      const std::uint32_t index = ready_.front();
      ready_.pop_front();
      Cursor& cursor = cursors_[index];
      for (int steps = 0; steps < 256 && cursor.next != cursor.end && !cursor.is_waiting; ++steps)
        take_step(index, signals);
      if (!cursor.is_waiting && cursor.next != cursor.end) ready_.push_back(index);
    }
    return !ready_.empty();
  }

  void receive(const Signal& signal, Signals<Signal>& signals) {
    if (signal.kind == Signal::Kind::arrival) return arrive(signal.dependency, signal.arrivals, signal.total, signals);
    const auto dependency = dependencies_.try_emplace(signal.dependency).first;
    if (signal.kind == Signal::Kind::met) {
      dependency->second.arrivals = signal.arrivals;
      wake(dependency->second);
      return dependencies_.erase(dependency);
    }
    if (dependency->second.is_met) {
      signals.send(signal.sender, {signal.dependency, dependency->second.arrivals, 0, {}, Signal::Kind::met});
    } else {
      subscribers_.emplace(signal.dependency, signal.sender);
    }
    count_receivers(dependency, signal.arrivals.count, signal.total);
  }

  /// The earliest thread that waits.
  std::optional<Blocked> blocked() {
    for (std::uint32_t i = 0; i < cursors_.size() && !has_stalled_; ++i) {
      if (cursors_[i].is_waiting) list_as_blocked(i);
    }
    has_stalled_ = true;
    while (!blocked_.empty() && !cursors_[blocked_.begin()->location - bytes_.first].is_waiting)
      blocked_.erase(blocked_.begin());
    return blocked_.empty() ? std::nullopt : std::optional(*blocked_.begin());
  }

  void force(Blocked blocked) {
    const std::uint32_t index = blocked.location - bytes_.first;
    Cursor& cursor = cursors_[index];
    std::uint32_t& first = dependencies_[cursor.dependency].first_waiter;
    (first == index ? first : cursors_[cursor.previous_waiter].next_waiter) = cursor.next_waiter;
    if (cursor.next_waiter != absent) cursors_[cursor.next_waiter].previous_waiter = cursor.previous_waiter;
    cursor.is_waiting = false;
    ready_.push_back(index);
    defects_.note(DefectKind::broken_cycle, LocationId{blocked.location}, std::nullopt);
  }

 private:
  struct Cursor {
    const std::byte* next = nullptr;
    const std::byte* end = nullptr;
    Ticks listed_at = 0;  ///< its time in `blocked_`
    std::uint64_t dependency = 0;
    Position send = 0;
    std::uint32_t next_waiter = absent;
    std::uint32_t previous_waiter = absent;
    bool is_silent = false;
    bool is_waiting = false;
    typename Rule::Clock clock = {};
  };

  /// A dependency is kept from its first use to its last. One that another process owns only holds those that wait
  /// here.
  struct DependencyState {
    DependencyState() {}  // a defaulted one would have the map clear all of a `Time` first

    std::uint32_t first_waiter = absent;
    std::uint32_t receivers = 0;
    bool is_met = false;
    bool is_received_by_all = false;
    Arrivals arrivals;
  };
  using DependencyStates = boost::unordered_flat_map<std::uint64_t, DependencyState>;

  void take_step(std::uint32_t index, Signals<Signal>& signals) {
    using enum Dependency::Kind;
    Cursor& cursor = cursors_[index];
    const LocationId location{bytes_.first + index};
    const auto head = std::bit_cast<StepHead>(*cursor.next++);
    Dependency dependency{head.kind, location, 0};
    WorkerId home = sweep_.self();
    if (head.kind == message && head.action == Step::Action::send) {
      dependency.number = cursor.send += varint::get<Position>(cursor.next);
      const Rank receiver{varint::get(cursor.next)};
      if (is_spread_) home = sweep_.owner(receiver);
    } else {
      const auto next_or = [&](std::uint64_t same) {
        return static_cast<std::uint32_t>(head.has_same_dependency ? same : varint::get(cursor.next));
      };
      dependency.owner = next_or(cursor.dependency >> 32 & 0xffffff);
      dependency.number = next_or(cursor.dependency);
      if (is_spread_ && (head.kind == collective || head.kind == window))
        home = sweep_.owner(WorkerId{dependency.owner});
      if (is_spread_ && (head.kind == handshake || head.kind == wait))
        home = sweep_.owner(LocationId{dependency.owner});
    }
    const std::uint32_t total = dependency.is_counted() ? varint::get<std::uint32_t>(cursor.next) : 1;
    cursor.dependency = dependency.key();
    cursor.is_silent = head.is_silent;
    rule_.read(cursor.clock, head, cursor.next);

    if (head.action == Step::Action::receive) return await(index, home, total, signals);
    if (head.action == Step::Action::none) return;
    const Arrivals arrival{head.is_silent ? typename Rule::Time{} : rule_.send(cursor.clock, location), 1,
                           head.action == Step::Action::relay};
    if (home == sweep_.self()) return arrive(cursor.dependency, arrival, total, signals);
    signals.send(home, {cursor.dependency, arrival, total, {}, Signal::Kind::arrival});
  }

  void arrive(std::uint64_t key, const Arrivals& first, std::uint32_t total, Signals<Signal>& signals) {
    // The dependencies of a scan meet one another.
    for (const Arrivals* arrivals = &first;; arrivals = &relayed_, ++key, total = 2) {
      const auto dependency = dependencies_.try_emplace(key).first;
      DependencyState& state = dependency->second;
      state.arrivals.add(*arrivals);
      if (state.arrivals.count < total) return;
      state.is_met = true;
      wake(state);
      if (!subscribers_.empty()) tell_subscribers(key, state.arrivals, signals);
      const bool relays = state.arrivals.relays;
      if (relays) relayed_ = {state.arrivals.time, 1};
      if (state.is_received_by_all) dependencies_.erase(dependency);
      if (!relays) return;
    }
  }

  [[gnu::noinline]] void tell_subscribers(std::uint64_t key, const Arrivals& arrivals, Signals<Signal>& signals) {
    const auto [first, last] = subscribers_.equal_range(key);
    for (auto it = first; it != last; ++it) signals.send(it->second, {key, arrivals, 0, {}, Signal::Kind::met});
    subscribers_.erase(first, last);
  }

  void await(std::uint32_t index, WorkerId home, std::uint32_t total, Signals<Signal>& signals) {
    Cursor& cursor = cursors_[index];
    const auto dependency = dependencies_.try_emplace(cursor.dependency).first;
    if (dependency->second.is_met) {
      follow(index, dependency->second.arrivals);
    } else {
      cursor.is_waiting = true;
      cursor.next_waiter = std::exchange(dependency->second.first_waiter, index);
      if (cursor.next_waiter != absent) cursors_[cursor.next_waiter].previous_waiter = index;
      if (has_stalled_) [[unlikely]]
        list_as_blocked(index);
    }
    if (home == sweep_.self()) return count_receivers(dependency, 1, total);
    signals.send(home, {cursor.dependency, {.count = 1}, total, sweep_.self(), Signal::Kind::subscription});
  }

  [[gnu::noinline]] void list_as_blocked(std::uint32_t index) {
    Cursor& cursor = cursors_[index];
    blocked_.erase({cursor.listed_at, bytes_.first + index, 0});
    blocked_.insert({cursor.listed_at = cursor.clock.time, bytes_.first + index, 0});
  }

  void count_receivers(typename DependencyStates::iterator dependency, std::uint32_t count, std::uint32_t total) {
    DependencyState& state = dependency->second;
    state.is_received_by_all = (state.receivers += count) >= total;
    if (state.is_received_by_all && state.is_met) dependencies_.erase(dependency);
  }

  void wake(DependencyState& dependency) {
    for (std::uint32_t index = std::exchange(dependency.first_waiter, absent); index != absent;
         index = cursors_[index].next_waiter) {
      follow(index, dependency.arrivals);
      cursors_[index].is_waiting = false;
      ready_.push_back(index);
    }
  }

  void follow(std::uint32_t index, const Arrivals& arrivals) {
    Cursor& cursor = cursors_[index];
    if (!cursor.is_silent) rule_.receive(cursor.clock, arrivals.time, LocationId{bytes_.first + index});
  }

  const Sweep& sweep_;
  bool is_spread_ = !sweep_.is_alone();
  const Graph<std::byte>& bytes_;
  Rule& rule_;
  DefectLog& defects_;
  std::vector<Cursor> cursors_;
  std::deque<std::uint32_t> ready_;
  DependencyStates dependencies_;
  Arrivals relayed_;
  std::unordered_multimap<std::uint64_t, WorkerId> subscribers_;
  bool has_stalled_ = false;
  std::set<Blocked> blocked_;  ///< from the first stall on, all threads that wait and some that no longer do
};

/// A graph on its owners, which can sweep it any number of times.
class ForwardSweep : public Sweep {
 public:
  ForwardSweep(const Context& context, DependencyGraph graph)
      : Sweep(context, graph.size), steps_(collect(std::move(graph.steps))) {}

  /// Returns the rule that `make_rule` made, with what it has learnt from the threads that this worker holds.
  auto walk(auto make_rule, DefectLog& defects) {
    for (;; steps_ = gather(std::move(steps_))) {
      auto rule = make_rule();
      DefectLog cycles;
      ForwardWalker walker(*this, steps_, rule, cycles);
      if (!run(walker)) continue;
      defects.merge(cycles);
      return rule;
    }
  }
  void release() { steps_ = {}; }

 private:
  Graph<std::byte> steps_;
};

}  // namespace scout
