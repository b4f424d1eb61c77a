#include "analyzer/causes/long_term_costs.hpp"

namespace scout {
namespace {

/// For some patterns, the later waiting that each tick of a wait is responsible for.
struct PropagatedCost {
  struct Part {
    Fixed amount;
    std::size_t kind;
  };

  void add(std::size_t kind, Fixed amount) {
    const auto part = std::ranges::find(parts, kind, &Part::kind);
    part == parts.end() ? parts.push_back({amount, kind}) : void(part->amount += amount);
  }
  void for_each(auto visit) const {
    for (const Part& part : parts) visit(part.kind, part.amount);
  }

  std::vector<Part> parts;
};

/// An edge hands its propagated cost to a whole range of waits. So that this is no loop over the range, each 16 waits
/// form a block, and so do each 16 blocks: a range is a few of those, and a block hands on what it got once nothing
/// more can come.
class BackwardWalker {
 public:
  /// Either announces `edges` that will hand something to a range, or does that.
  struct Signal {
    [[nodiscard]] std::pair<std::uint64_t, std::uint32_t> key() const {
      return {Ref{location, range.begin}.key(), range.end};
    }
    void merge(const Signal& other) {
      edges += other.edges;
      rate = std::max(rate, other.rate);
      other.cost.for_each([&](std::size_t kind, Fixed amount) { cost.add(kind, amount); });
    }

    LocationId location;
    PointRange range;
    std::uint32_t edges;
    double rate;
    PropagatedCost cost;
  };

  BackwardWalker(const Sweep& sweep, const Graph<Edge>& edges, DefectLog& defects)
      : sweep_(sweep), edges_(edges), defects_(defects) {
    for (const Slice<Edge>& own : edges_.items) {
      first_states_.push_back(states_.size());
      for (std::size_t size = own.size(); size > 0; size /= block) {
        State* level = states_.extend(size);
        for (std::size_t i = 0; i < size; ++i) level[i] = {i < size / block * block ? 1U : 0U, absent, 0};
      }
    }
    first_states_.push_back(states_.size());
  }

  /// Ends the announcements, and starts the handing on.
  void turn_around() {
    is_announcing_ = false;
    thread_ = 0;
    visited_ = 0;
  }

  [[gnu::flatten]] bool advance(Signals<Signal>& signals) {
    for (int steps = 0; steps < 8192; ++steps) {
      if (!ready_.empty()) {
        const Node node = ready_.back();
        ready_.pop_back();
        node.level == 0 ? finish_wait(node, signals) : finish_block(node);
      } else if (thread_ == edges_.items.size()) {
        return false;
      } else {
        is_announcing_ ? announce_next(signals) : look_for_roots();
      }
    }
    return true;
  }

  void receive(const Signal& signal, Signals<Signal>&) {
    for_each_cover(signal.location - edges_.first, signal.range, [&](Node node) {
      State& state = state_of(node);
      state.rate = std::max(state.rate, signal.rate);
      is_announcing_ ? void(state.blockers += signal.edges) : hand_to(node, signal.cost, signal.edges);
    });
  }

  /// The latest wait that is left.
  std::optional<Blocked> blocked() {
    if (is_announcing_) return std::nullopt;
    if (!std::exchange(has_listed_blocked_, true)) {
      for_each_wait([&](Node node) {
        const Edge& edge = edges_.items[node.thread][node.index];
        if (state_of(node).blockers == finished || edge.ratio == 0) return;
        blocked_.push_back({-edge.time, edges_.first + node.thread, -std::int64_t{node.index}});
      });
      std::sort(blocked_.begin(), blocked_.end(), [](const Blocked& a, const Blocked& b) { return b < a; });
    }
    while (!blocked_.empty() && state_of(node_of(blocked_.back())).blockers == finished)
      blocked_.truncate_at(blocked_.end() - 1);
    return blocked_.empty() ? std::nullopt : std::optional(blocked_.back());
  }

  /// Finishes a wait with the cost that it has so far, some of which its blocks still hold.
  void force(Blocked blocked) {
    const Node wait = node_of(blocked);
    PropagatedCost cost;
    for (Node node = wait; (node = {node.thread, node.level + 1, node.index / block}).index < size_of(node);) {
      for (std::uint32_t i = state_of(node).costs; i != absent; i = items_[i].next)
        cost.add(items_[i].kind, items_[i].amount);
    }
    hand_to(wait, cost, state_of(wait).blockers);
    defects_.note(DefectKind::broken_cycle, LocationId{blocked.location}, -blocked.priority);
  }

  Slice<LongTermFactor> results() && {
    for_each_wait([&](Node node) {
      const Edge& edge = edges_.items[node.thread][node.index];
      if (const double rate = state_of(node).rate; rate > 0 && edge.is_message_wait) {
        results_.push_back({LocationId{edges_.first + node.thread}, node.index, rate, std::nullopt});
      }
    });
    return results_.cut();
  }

 private:
  static constexpr std::uint32_t block = 16;
  static constexpr std::uint32_t finished = absent;

  struct Node {
    std::uint32_t thread;
    std::uint32_t level;
    std::uint32_t index;
  };
  struct State {
    std::uint32_t blockers;  ///< edges and a block that have yet to hand it something
    std::uint32_t costs;     ///< a list of items
    double rate;             ///< the largest of the messages that it is upstream of
  };
  struct Item {
    Fixed amount;
    std::uint32_t kind;
    std::uint32_t next;
  };

  [[nodiscard]] std::size_t size_of(Node node) const { return edges_.items[node.thread].size() >> 4 * node.level; }
  [[nodiscard]] State& state_of(Node node) const {
    std::size_t index = first_states_[node.thread] + node.index;
    for (std::uint32_t level = 0; level < node.level; ++level) index += size_of({node.thread, level, 0});
    return states_[index];
  }
  [[nodiscard]] Node node_of(Blocked blocked) const {
    return {blocked.location - edges_.first, 0, static_cast<std::uint32_t>(-blocked.place)};
  }
  void for_each_wait(auto visit) const {
    for (std::uint32_t thread = 0; thread < edges_.items.size(); ++thread) {
      for (std::uint32_t i = 0; i < edges_.items[thread].size(); ++i) visit(Node{thread, 0, i});
    }
  }
  static void for_each_cover(std::uint32_t thread, PointRange range, auto visit) {
    for (std::uint32_t level = 0; range.begin < range.end; ++level, range = {range.begin / block, range.end / block}) {
      while (range.begin < range.end && range.begin % block != 0) visit(Node{thread, level, range.begin++});
      while (range.begin < range.end && range.end % block != 0) visit(Node{thread, level, --range.end});
    }
  }

  void send(const Edge& edge, double rate, Signals<Signal>& signals) {
    if (edge.upstream.begin == edge.upstream.end) return;
    outgoing_.location = edge.cause;
    outgoing_.range = edge.upstream;
    outgoing_.rate = rate;
    edges_.holds(edge.cause) ? receive(outgoing_, signals) : signals.send(sweep_.owner(edge.cause), outgoing_);
  }

  void announce_next(Signals<Signal>& signals) {
    if (visited_ == edges_.items[thread_].size()) return next_thread();
    const Edge& edge = edges_.items[thread_][visited_++];
    send(edge, edge.is_message_wait ? rate_of(edge.kind, edge.ratio) : 0, signals);
  }

  /// From the top block down and from the end backwards, which is the order in which they become ready anyway.
  void look_for_roots() {
    std::size_t index = first_states_[thread_ + 1] - first_states_[thread_] - visited_;
    if (index-- == 0) return next_thread();
    ++visited_;
    State& state = states_[first_states_[thread_] + index];
    if (state.blockers != 0) return;
    Node node{thread_, 0, 0};
    for (; index >= size_of(node); ++node.level) index -= size_of(node);
    node.index = static_cast<std::uint32_t>(index);
    state.blockers = finished;
    ready_.push_back(node);
  }

  void next_thread() {
    ++thread_;
    visited_ = 0;
  }

  void hand_to(Node node, const PropagatedCost& cost, std::uint32_t blockers) {
    State& state = state_of(node);
    if (state.blockers == finished) return;
    cost.for_each([&](std::size_t kind, Fixed amount) {
      std::uint32_t i = state.costs;
      while (i != absent && items_[i].kind != kind) i = items_[i].next;
      if (i != absent) return void(items_[i].amount += amount);
      if (free_items_ == absent)
        items_.push_back({{}, 0, std::exchange(free_items_, static_cast<std::uint32_t>(items_.size()))});
      i = std::exchange(free_items_, items_[free_items_].next);
      items_[i] = {{}, static_cast<std::uint32_t>(kind), std::exchange(state.costs, i)};
      items_[i].amount += amount;
    });
    if ((state.blockers -= blockers) != 0) return;
    state.blockers = finished;
    ready_.push_back(node);
  }

  /// Into `taken_`.
  void take_cost(State& state) {
    taken_.parts.clear();
    while (state.costs != absent) {
      Item& item = items_[state.costs];
      taken_.add(item.kind, item.amount);
      state.costs = std::exchange(item.next, std::exchange(free_items_, state.costs));
    }
  }

  void finish_block(Node node) {
    State& state = state_of(node);
    take_cost(state);
    for (std::uint32_t i = 0; i < block; ++i) {
      const Node part{node.thread, node.level - 1, node.index * block + i};
      state_of(part).rate = std::max(state_of(part).rate, state.rate);
      hand_to(part, taken_, 1);
    }
  }

  void finish_wait(Node node, Signals<Signal>& signals) {
    const Edge& edge = edges_.items[node.thread][node.index];
    take_cost(state_of(node));
    if (edge.ratio == 0) return;
    if (edge.idle_workers > 0) taken_.add(index(WaitKind::omp_idle), Fixed(static_cast<double>(edge.idle_workers)));
    outgoing_.cost.parts.clear();
    taken_.for_each([&](std::size_t kind, Fixed amount) {
      const double factor = amount.value() * edge.ratio;
      results_.emplace_back(LocationId{edges_.first + node.thread}, node.index, factor, static_cast<WaitKind>(kind));
      outgoing_.cost.add(kind, Fixed(factor));
    });
    outgoing_.cost.add(index(edge.kind), Fixed(rate_of(edge.kind, edge.ratio)));
    send(edge, 0, signals);
  }

  const Sweep& sweep_;
  const Graph<Edge>& edges_;
  DefectLog& defects_;
  Column<State> states_;  ///< by thread, then level
  std::vector<std::size_t> first_states_;
  Column<Item> items_;
  std::uint32_t free_items_ = absent;
  std::vector<Node> ready_;
  bool is_announcing_ = true;
  std::uint32_t thread_ = 0;
  std::size_t visited_ = 0;
  PropagatedCost taken_;
  Signal outgoing_{{}, {}, 1, 0, {}};
  bool has_listed_blocked_ = false;
  Column<Blocked> blocked_;
  Column<LongTermFactor> results_;
};

}  // namespace

void propagate_costs(const Context& context, Graph<Edge> edges, std::uint64_t active, DefectLog& defects,
                     const std::function<void(const LongTermFactor&)>& receive) {
  Sweep sweep(context, active);
  if (sweep.size() == 0) return;
  Slice<LongTermFactor> results;
  for (Graph<Edge> held = sweep.collect(std::move(edges));; held = sweep.gather(std::move(held))) {
    DefectLog cycles;
    BackwardWalker walker(sweep, held, cycles);
    static_cast<void>(sweep.run(walker));  // announcing is never blocked
    walker.turn_around();
    if (!sweep.run(walker)) continue;
    results = std::move(walker).results();
    defects.merge(cycles);
    break;
  }
  sweep.return_results(std::move(results), receive);
}

}  // namespace scout
