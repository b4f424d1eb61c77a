// The forward sweep takes each logical receive after its logical sends, and with it all that follows on its thread.
// What that does to the times is up to a rule, which has:
//
//   Clock                            how far a thread has come; its `time` decides where a cycle is broken
//   Time                             what logical senders pass on; `merge` keeps the later one, and `Time{}` is none
//   void read(Clock&, StepHead, const std::byte*& in)   moves on to a step, by what `DependencyGraph::add` was given
//   Time send(const Clock&, LocationId)
//   void receive(Clock&, const Time&, LocationId)
#pragma once

#include <unordered_map>

#include "analyzer/sweep/graph.hpp"
#include "analyzer/sweep/walk.hpp"
#include "model/pool.hpp"
#include "model/slot_map.hpp"

namespace scout {

template <class Rule>
class ForwardWalker {
  using Time = typename Rule::Time;

  /// The logical senders that have come.
  struct Arrivals {
    void add(const Time& more, std::uint32_t senders, bool is_relayed) {
      count == 0 ? void(time = more) : time.merge(more);
      count += senders;
      relays |= is_relayed;
    }

    Time time;
    std::uint32_t count;
    bool relays;
  };

  /// Each dependency has a home: the worker that hears all its senders, and tells the workers of its receivers.
  struct Signal {
    enum class Kind : std::uint8_t { arrival, subscription, met };

    std::uint64_t dependency;
    Arrivals arrivals;    ///< of a subscription, only their number: how many wait
    std::uint32_t total;  ///< of its logical senders, or of its receivers
    WorkerId sender;
    Kind kind;
  };

 public:
  ForwardWalker(const Sweep<std::byte>& sweep, Rule& rule)
      : sweep_(sweep), rule_(rule), walk_(sweep, [this](const Signal& signal) { receive(signal); }) {}

  /// Returns false if the sweep must be gathered.
  bool run(DefectLog& defects) {
    if (!sweep_.is_alone()) return walk_.run(*this, defects);
    walk_.run_alone(*this, defects);
    return true;
  }

  // For the walk.

  bool step(LocationId location, const std::byte*& next) {
    using enum Dependency::Kind;
    Cursor& cursor = cursors_[location];
    const std::byte* in = next;
    const auto head = std::bit_cast<StepHead>(*in++);
    std::uint32_t owner = location;
    std::uint32_t number = 0;
    WorkerId home = self_;
    if (head.kind == message && head.action == Step::Action::send) {
      number = cursor.send += varint::get<Position>(in);
      const Rank receiver{varint::get(in)};
      if (is_spread_) home = sweep_.walker_of(receiver);
    } else {
      owner = head.has_same_dependency ? cursor.dependency.owner() : varint::get<std::uint32_t>(in);
      number = head.has_same_dependency ? cursor.dependency.number() : varint::get<std::uint32_t>(in);
      if (is_spread_ && (head.kind == collective || head.kind == window)) home = WorkerId{owner};
      if (is_spread_ && (head.kind == handshake || head.kind == wait)) home = sweep_.walker_of(LocationId{owner});
    }
    cursor.dependency = {head.kind, owner, number};
    const std::uint32_t total = cursor.dependency.is_counted() ? varint::get<std::uint32_t>(in) : 1;
    cursor.is_silent = head.is_silent;
    rule_.read(cursor.clock, head, in);
    next = in;

    if (head.action == Step::Action::receive) return await(location, home, total);
    if (head.action == Step::Action::none) return true;
    const Time time = head.is_silent ? Time{} : rule_.send(cursor.clock, location);
    const bool relays = head.action == Step::Action::relay;
    if (home == self_) {
      arrive(cursor.dependency.key(), time, 1, relays, total);
    } else {
      tell(home, {cursor.dependency.key(), {time, 1, relays}, total, self_, Signal::Kind::arrival});
    }
    return true;
  }

  [[nodiscard]] Ticks time_of(LocationId location) const { return cursors_[location].clock.time; }

  std::optional<Ticks> force(LocationId location) {
    const Cursor& cursor = cursors_[location];
    LocationId& first = state_of(cursor.dependency.key()).first_waiter;
    (first == location ? first : cursors_[cursor.previous_waiter].next_waiter) = cursor.next_waiter;
    if (cursor.next_waiter.valid()) cursors_[cursor.next_waiter].previous_waiter = cursor.previous_waiter;
    return std::nullopt;
  }

  void flush() {
    if (held_.empty()) return;
    for (const auto& [home, signal] : held_) walk_.send(home, signal);
    held_.clear();
    held_places_.clear();
  }

 private:
  struct Cursor {
    Dependency dependency;
    Position send = 0;
    LocationId next_waiter;
    LocationId previous_waiter;
    bool is_silent = false;
    typename Rule::Clock clock = {};
  };

  /// A dependency is kept from its first use to its last. Away from its home it only holds those that wait there.
  struct State {
    LocationId first_waiter;
    std::uint32_t receivers;
    bool is_met;
    bool is_received_by_all;
    Arrivals arrivals;
  };

  State& state_of(std::uint64_t dependency) {
    const auto [place, is_new] = places_.find_or_add(dependency);
    if (!is_new) return *states_[*place];
    // Field by field, since a time is large and is written before it is read.
    State& state = *states_[*place = states_.take()];
    state.first_waiter = {};
    state.receivers = state.arrivals.count = 0;
    state.is_met = state.is_received_by_all = state.arrivals.relays = false;
    return state;
  }
  void forget(std::uint64_t dependency) { states_.give_back(places_.take(dependency).value_or(0)); }

  /// The signals of a collective are merged, so that it costs one for each worker, not for each member.
  [[gnu::noinline]] void tell(WorkerId home, const Signal& signal) {
    if (signal.total == 1) return walk_.send(home, signal);
    const auto [entry, is_new] =
        held_places_.try_emplace(signal.dependency | std::uint64_t(signal.kind) << 60, held_.size());
    if (is_new) return held_.push_back({home, signal});
    held_[entry->second].second.arrivals.add(signal.arrivals.time, signal.arrivals.count, signal.arrivals.relays);
  }

  [[gnu::flatten]] void receive(const Signal& signal) {
    const Arrivals& arrivals = signal.arrivals;
    if (signal.kind == Signal::Kind::arrival)
      return arrive(signal.dependency, arrivals.time, arrivals.count, arrivals.relays, signal.total);
    State& state = state_of(signal.dependency);
    if (signal.kind == Signal::Kind::met) {
      wake(state, arrivals.time);
      return forget(signal.dependency);
    }
    subscribers_.emplace(signal.dependency, signal.sender);
    if (state.is_met) tell_subscribers(signal.dependency, state.arrivals);
    count_receivers(signal.dependency, state, arrivals.count, signal.total);
  }

  void arrive(std::uint64_t dependency, const Time& first, std::uint32_t count, bool relays, std::uint32_t total) {
    // The dependencies of a scan meet one another.
    for (const Time* time = &first;; time = &relayed_, ++dependency, count = 1, relays = false, total = 2) {
      State& state = state_of(dependency);
      state.arrivals.add(*time, count, relays);
      if (state.arrivals.count < total) return;
      state.is_met = true;
      wake(state, state.arrivals.time);
      if (!subscribers_.empty()) tell_subscribers(dependency, state.arrivals);
      if (state.is_received_by_all) forget(dependency);
      if (!state.arrivals.relays) return;
      relayed_ = state.arrivals.time;
    }
  }

  [[gnu::noinline]] void tell_subscribers(std::uint64_t dependency, const Arrivals& arrivals) {
    const auto [first, last] = subscribers_.equal_range(dependency);
    for (auto it = first; it != last; ++it)
      walk_.send(it->second, Signal{dependency, arrivals, 0, {}, Signal::Kind::met});
    subscribers_.erase(first, last);
  }

  /// Returns whether the thread can go on.
  bool await(LocationId location, WorkerId home, std::uint32_t total) {
    Cursor& cursor = cursors_[location];
    State& state = state_of(cursor.dependency.key());
    const bool is_met = state.is_met;
    if (is_met) {
      follow(location, state.arrivals.time);
    } else {
      cursor.next_waiter = std::exchange(state.first_waiter, location);
      if (cursor.next_waiter.valid()) cursors_[cursor.next_waiter].previous_waiter = location;
    }
    if (home == self_) {
      count_receivers(cursor.dependency.key(), state, 1, total);
    } else {
      tell(home, {cursor.dependency.key(), {Time{}, 1, false}, total, self_, Signal::Kind::subscription});
    }
    return is_met;
  }

  void count_receivers(std::uint64_t dependency, State& state, std::uint32_t count, std::uint32_t total) {
    state.is_received_by_all = (state.receivers += count) >= total;
    if (state.is_received_by_all && state.is_met) forget(dependency);
  }

  void wake(State& state, const Time& time) {
    for (LocationId waiter = std::exchange(state.first_waiter, {}); waiter.valid();
         waiter = cursors_[waiter].next_waiter) {
      follow(waiter, time);
      walk_.wake(waiter);
    }
  }

  void follow(LocationId location, const Time& time) {
    Cursor& cursor = cursors_[location];
    if (!cursor.is_silent) rule_.receive(cursor.clock, time, location);
  }

  const Sweep<std::byte>& sweep_;
  bool is_spread_ = sweep_.is_spread();
  WorkerId self_ = sweep_.context.exchange.self();
  Rule& rule_;
  ByLocation<Cursor> cursors_ = sweep_.by_location<Cursor>();
  SlotMap<std::uint32_t> places_{sweep_.slots()};  ///< of the dependencies in `states_`
  Pool<State> states_;
  Time relayed_;
  std::unordered_multimap<std::uint64_t, WorkerId> subscribers_;
  std::vector<std::pair<WorkerId, Signal>> held_;
  boost::unordered_flat_map<std::uint64_t, std::size_t> held_places_;
  Walk<std::byte, Signal> walk_;
};

class ForwardSweep : public Sweep<std::byte> {
 public:
  ForwardSweep(const Context& context, DependencyGraph graph) : Sweep({context, graph.size}, std::move(graph.steps)) {}

  /// Returns the rule that `make_rule` made, with what it has learnt from the threads that this worker walks along.
  auto walk(auto make_rule, DefectLog& defects) {
    for (;; gather()) {
      auto rule = make_rule();
      if (ForwardWalker(*this, rule).run(defects)) return rule;
    }
  }
};

}  // namespace scout
