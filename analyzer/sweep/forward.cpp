#include "analyzer/sweep/forward.hpp"

#include <unistd.h>

#include <deque>
#include <limits>
#include <set>
#include <unordered_map>

#include "model/sort.hpp"

namespace scout {
namespace {

using Action = Step::Action;

constexpr Ticks no_time = std::numeric_limits<Ticks>::min();

/// The logical senders that have come. The latest, and the latest from another location: a thread never waits for
/// itself.
struct Arrivals {
  void add(Ticks time, std::uint32_t from) {
    if (from != location) other = std::max(other, std::min(time, latest));
    if (time > latest) std::tie(latest, location) = std::pair(time, from);
  }
  void add(const Arrivals& more) {
    add(more.latest, more.location);
    add(more.other, absent - 1);
    count += more.count;
    relays |= more.relays;
  }
  [[nodiscard]] Ticks seen_from(std::uint32_t from) const { return from == location ? other : latest; }

  Ticks latest = no_time;
  Ticks other = no_time;
  std::uint32_t location = absent;
  std::uint32_t count = 0;
  bool relays = false;
};

class ForwardWalker {
 public:
  struct Signal {
    enum class Kind : std::uint8_t { arrival, subscription, met };

    [[nodiscard]] std::uint64_t key() const { return dependency | std::uint64_t(kind) << 60; }
    void merge(const Signal& other) { arrivals.add(other.arrivals); }

    std::uint64_t dependency;
    Arrivals arrivals;    ///< of a subscription, only their number: how many wait
    std::uint32_t total;  ///< of its logical senders, or of its receivers
    WorkerId sender;
    Kind kind;
  };

  ForwardWalker(const Sweep& sweep, const Graph<std::byte>& steps, const ForwardRules& rules, Ticks origin,
                DefectLog& defects)
      : sweep_(sweep), bytes_(steps), rules_(rules), defects_(defects), cursors_(bytes_.items.size()) {
    for (std::uint32_t i = 0; i < cursors_.size(); ++i) {
      cursors_[i] = {.next = bytes_.items[i].begin(), .end = bytes_.items[i].end(), .time = origin};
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

  Slice<Jump> jumps() && {
    for (std::uint32_t i = 0; i < cursors_.size() && !rules_.keeps_every_jump; ++i) {
      if (cursors_[i].shift > 0) jumps_.push_back({LocationId{bytes_.first + i}, 0, cursors_[i].shift});
    }
    return jumps_.cut();
  }

 private:
  /// How far a thread has come.
  struct Cursor {
    const std::byte* next = nullptr;
    const std::byte* end = nullptr;
    Ticks time = 0;  ///< of the current step
    Ticks shift = 0;
    Ticks shifted_at = 0;
    Ticks listed_at = 0;  ///< its time in `blocked_`

    std::uint64_t dependency = 0;
    std::uint32_t steps = 0;
    Position send = 0;
    std::uint32_t next_waiter = absent;
    std::uint32_t previous_waiter = absent;
    bool is_silent = false;
    bool is_waiting = false;
  };

  /// A dependency is kept from its first use to its last. One that another process owns only holds those that wait
  /// here.
  struct DependencyState {
    Arrivals arrivals;
    std::uint32_t first_waiter = absent;
    std::uint32_t receivers = 0;
    bool is_met = false;
    bool is_received_by_all = false;
  };
  using DependencyStates = boost::unordered_flat_map<std::uint64_t, DependencyState>;

  void take_step(std::uint32_t index, Signals<Signal>& signals) {
    Cursor& cursor = cursors_[index];
    const std::uint32_t location = bytes_.first + index;
    const auto head = static_cast<unsigned>(*cursor.next++);
    const auto action = static_cast<Action>(head & 3);
    Dependency dependency{static_cast<Dependency::Kind>(head >> 2 & 3), location, 0};
    cursor.is_silent = (head & DependencyGraph::silent_bit) != 0;
    cursor.time += varint::get_signed(cursor.next);
    ++cursor.steps;

    WorkerId home = sweep_.self();
    if (dependency.kind == Dependency::Kind::message && action == Action::send) {
      dependency.number = cursor.send += varint::get<Position>(cursor.next);
      home = sweep_.owner(Rank{varint::get(cursor.next)});
    } else {
      const bool is_same = (head & DependencyGraph::same_dependency_bit) != 0;
      dependency.owner = is_same ? static_cast<std::uint32_t>(cursor.dependency >> 32 & 0xffffff)
                                 : varint::get<std::uint32_t>(cursor.next);
      dependency.number =
          is_same ? static_cast<std::uint32_t>(cursor.dependency) : varint::get<std::uint32_t>(cursor.next);
      if (dependency.kind == Dependency::Kind::collective) home = sweep_.owner(WorkerId{dependency.owner});
      if (dependency.kind == Dependency::Kind::handshake) home = sweep_.owner(LocationId{dependency.owner});
    }
    const std::uint32_t total =
        DependencyGraph::is_counted(dependency.kind) ? varint::get<std::uint32_t>(cursor.next) : 1;
    cursor.dependency = dependency.key();

    if (action == Action::receive) return await(index, home, total, signals);
    const Ticks now = cursor.time + rules_.decayed(cursor.shift, cursor.time - cursor.shifted_at);
    const Arrivals arrival{cursor.is_silent ? no_time : now, no_time, location, 1, action == Action::relay};
    if (home == sweep_.self()) return arrive(cursor.dependency, arrival, total, signals);
    signals.send(home, {cursor.dependency, arrival, total, {}, Signal::Kind::arrival});
  }

  void arrive(std::uint64_t key, Arrivals arrivals, std::uint32_t total, Signals<Signal>& signals) {
    for (;; ++key, total = 2) {  // the dependencies of a scan meet one another
      const auto dependency = dependencies_.try_emplace(key).first;
      DependencyState& state = dependency->second;
      state.arrivals.count == 0 ? void(state.arrivals = arrivals) : state.arrivals.add(arrivals);
      if (state.arrivals.count < total) return;
      state.is_met = true;
      wake(state);
      if (!subscribers_.empty()) tell_subscribers(key, state.arrivals, signals);
      arrivals = state.arrivals;
      if (state.is_received_by_all) dependencies_.erase(dependency);
      if (!std::exchange(arrivals.relays, false)) return;
      arrivals.count = 1;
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
    blocked_.insert({cursor.listed_at = cursor.time, bytes_.first + index, 0});
  }

  void count_receivers(DependencyStates::iterator dependency, std::uint32_t count, std::uint32_t total) {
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
    const LocationId location{bytes_.first + index};
    const Ticks latest = arrivals.seen_from(location);
    if (cursor.is_silent || latest == no_time) return;
    const Ticks latency = cursor.dependency >> 56 == std::uint64_t(Dependency::Kind::team) ? 0 : rules_.latency;
    const Ticks needed = latest + latency - cursor.time;
    if (needed <= rules_.decayed(cursor.shift, cursor.time - cursor.shifted_at)) return;
    cursor.shift = needed;
    cursor.shifted_at = cursor.time;
    if (rules_.keeps_every_jump) jumps_.push_back({location, cursor.steps - 1, needed});
  }

  const Sweep& sweep_;
  const Graph<std::byte>& bytes_;
  ForwardRules rules_;
  DefectLog& defects_;
  std::vector<Cursor> cursors_;
  std::deque<std::uint32_t> ready_;
  DependencyStates dependencies_;
  std::unordered_multimap<std::uint64_t, WorkerId> subscribers_;
  Column<Jump> jumps_;
  bool has_stalled_ = false;
  std::set<Blocked> blocked_;  ///< from the first stall on, all threads that wait and some that no longer do
};

}  // namespace

void DependencyGraph::end_thread() {
  steps.items.push_back(bytes_.cut());
  time_ = origin_;
  send_ = 0;
  dependency_ = 0;
}

ForwardSweep::ForwardSweep(const Context& context, DependencyGraph graph, const ForwardRules& rules)
    : sweep_(context, graph.size) {
  constexpr std::uint64_t worth_a_thread = 1 << 16;
  const Exchange& exchange = context.exchange;
  const bool is_beside =
      exchange.is_first() && exchange.processes() == 1 && exchange.threads() > 1 && sweep_.size() > worth_a_thread;
  jumps_ = std::async(
      is_beside ? std::launch::async : std::launch::deferred,
      [this, rules, is_beside, origin = graph.origin(), steps = sweep_.collect(std::move(graph.steps))]() mutable {
        // It fills the gaps in which workers wait for each other, above all during the backward sweep.
        if (is_beside) [[maybe_unused]]
          const int priority = nice(10);
        for (Graph<std::byte> held = std::move(steps);; held = sweep_.gather(std::move(held))) {
          ForwardWalker walker(sweep_, held, rules, origin, defects_ = {});
          if (sweep_.run(walker)) return std::move(walker).jumps();
        }
      });
  // A failure must show now, while the other processes are still in the sweep.
  if (!is_beside) found_ = jumps_.get();
}

Slice<Jump> ForwardSweep::finish(DefectLog& defects) {
  Column<Jump> own;
  sweep_.return_results(jumps_.valid() ? jumps_.get() : std::move(found_),
                        [&](const Jump& jump) { own.push_back(jump); });
  defects.merge(defects_);
  sort_by(own, [](const Jump& jump) { return Ref{jump.location, jump.step}.key(); });
  return own.cut();
}

}  // namespace scout
