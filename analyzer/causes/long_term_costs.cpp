#include "analyzer/causes/long_term_costs.hpp"

#include "analyzer/sweep/walk.hpp"
#include "model/pool.hpp"
#include "model/slot_map.hpp"

namespace scout {
namespace {

/// Some edges tell their cause which of its waits are upstream of them.
struct Announcement {
  LocationId cause;
  PointRange upstream;
  std::uint32_t edges = 0;
  double rate = 0;  ///< the largest of those that are messages
};

/// Counts the edges downstream of each, and makes room for its factors.
LongTermFactors announce(const Context& context, const Graph<Edge>& edges) {
  LongTermFactors results{{}, context.by_location<Slice<double>>(), context.by_location<std::size_t>()};
  std::size_t count = 0;
  for (std::size_t i = 0; i < edges.items.size(); ++i)
    results.first_edges.items[i] = std::exchange(count, count + edges.items[i].size());
  results.rates = RangeMaxima(count);

  const Column<std::uint32_t> changes(count + 1);  // of the number of edges downstream
  Mailbox<Announcement> mail(context.exchange, [&](const Announcement& some) {
    const std::size_t first = results.first_edges[some.cause];
    changes[first + some.upstream.begin] += some.edges;
    changes[first + some.upstream.end] -= some.edges;
    if (some.rate > 0) results.rates.raise(first + some.upstream.begin, first + some.upstream.end, some.rate);
  });
  // The members of a collective mostly name the same range. Merging those spares a rank that is always late.
  std::vector<Announcement> recent(4096);
  const auto post = [&](const Announcement& some) {
    if (some.edges > 0) mail.post(context.owner(some.cause), some);
  };
  std::uint64_t kinds = 0;
  std::vector<std::size_t> wanted;
  for (const Slice<Edge>& own : edges) {
    wanted.push_back(0);
    for (const Edge& edge : own) {
      wanted.back() += edge.wants_factors ? 1 : 0;
      if (edge.idle_workers > 0) kinds |= std::uint64_t{1} << index(WaitKind::omp_idle);
      if (edge.upstream.begin == edge.upstream.end) continue;
      kinds |= std::uint64_t{1} << index(edge.kind);
      Announcement& like = recent[(edge.upstream.begin + edge.cause * 0x9e3779b1) % recent.size()];
      if (like.cause != edge.cause || like.upstream != edge.upstream)
        post(std::exchange(like, {edge.cause, edge.upstream}));
      ++like.edges;
      if (describe(edge.kind).family == Family::message)
        like.rate = std::max(like.rate, rate_of(edge.kind, edge.ratio));
    }
  }
  std::ranges::for_each(recent, post);
  mail.finish();
  results.rates.settle();

  kinds = context.exchange.all_reduce(kinds, [](std::uint64_t& all, std::uint64_t more) { all |= more; });
  for (; kinds != 0; kinds &= kinds - 1) results.kinds.push_back(static_cast<WaitKind>(std::countr_zero(kinds)));
  Column<double> factors;
  const std::uint32_t* change = changes.begin();
  for (std::uint32_t thread = 0, downstream = 0; thread < wanted.size(); ++thread) {
    for (Edge& edge : edges.items[thread]) {
      if ((downstream += *change++) != 0) edge.downstream = downstream;
    }
    factors.extend(wanted[thread] * results.kinds.size());
    results.factors.items[thread] = factors.cut();
  }
  return results;
}

/// Each thread goes back through its waits with a running sum of costs, by kind: the later waiting that each tick of
/// the wait at hand is responsible for. An edge joins the sum of its cause where its range begins, and leaves it where
/// that ends. So it costs the same however long its range is. The sums are exact, and what has left them leaves no
/// trace.
class BackwardWalker {
 public:
  BackwardWalker(const Sweep<Edge>& sweep, LongTermFactors& results)
      : sweep_(sweep),
        results_(results),
        walk_(sweep, Overloaded{[this](const Change& change, const std::byte* costs) { receive(change, costs); },
                                [this](const Factors& head, const std::byte* factors) { keep(head, factors); }}) {
    for (std::size_t i = 0; i < kinds_; ++i) columns_[index(results.kinds[i])] = i;
    for (Cursor& cursor : cursors_) cursor.sum = {0, costs_.take()};
  }

  /// Returns false if the sweep must be gathered.
  bool run(DefectLog& defects) { return walk_.run(*this, defects); }

  // For the walk.

  bool step(LocationId location, const Edge*& next) {
    Cursor& cursor = cursors_[location];
    const Edge& edge = *next;
    if (edge.ratio != 0) {
      cursor.time = edge.time;
      cursor.awaited = edge.downstream;
      if (!std::exchange(cursor.is_forced, false) && cursor.sum.edges != edge.downstream) return false;
      finish(location, cursor, edge);
    }
    cursor.factors += edge.wants_factors ? 1 : 0;
    ++next;
    ++cursor.edge;
    const std::optional<Sum> change =
        cursor.changes == 0 ? std::nullopt : changes_.take(Ref{location, cursor.edge}.key());
    if (!change) return true;
    add(cursor.sum, change->edges, costs_[change->costs]);
    costs_.give_back(change->costs);
    --cursor.changes;
    return true;
  }

  /// The latest wait comes first.
  [[nodiscard]] Ticks time_of(LocationId location) const { return -cursors_[location].time; }

  /// The wait is finished with the costs that it has so far.
  std::optional<Ticks> force(LocationId location) {
    cursors_[location].is_forced = true;
    return cursors_[location].time;
  }

  /// Both ends of a range go together, so that a sum never lacks one edge and has another too many.
  void flush() {
    for (const Ref place : held_) {
      const Sum change = changes_.take(place.key()).value_or(Sum());
      const auto costs = std::as_bytes(std::span(costs_[change.costs], kinds_));
      walk_.send(sweep_.walker_of(place.location),
                 Change{place, change.edges, static_cast<std::uint32_t>(costs.size())}, costs);
      costs_.give_back(change.costs);
    }
    held_.clear();
  }

 private:
  struct Sum {
    std::uint32_t edges;  ///< modulo 2^32
    std::uint32_t costs;  ///< in the pool
  };

  struct Cursor {
    Sum sum{};
    Ticks time = std::numeric_limits<Ticks>::max();
    std::uint32_t edge = 0;
    std::uint32_t factors = 0;  ///< how many edges before that one wanted them
    std::uint32_t awaited = 0;  ///< how many edges the sum must have for it
    std::uint32_t changes = 0;  ///< that lie ahead
    bool is_forced = false;
  };

  /// What joins a thread's sum at one of its edges.
  struct Change {
    static constexpr bool has_tail = true;
    Ref place;
    std::uint32_t edges;
    std::uint32_t size;
  };

  struct Factors {
    static constexpr bool has_tail = true;
    LocationId location;
    std::uint32_t number;
    std::uint32_t size;
  };

  void add(Sum& sum, std::uint32_t edges, const Fixed* costs) const {
    sum.edges += edges;
    Fixed* own = costs_[sum.costs];
    for (std::size_t i = 0; i < kinds_; ++i) own[i] += costs[i];
  }

  void finish(LocationId location, const Cursor& cursor, const Edge& edge) {
    const Fixed* sum = costs_[cursor.sum.costs];
    for (std::size_t i = 0; i < kinds_; ++i) {
      Fixed cost = sum[i];
      if (edge.idle_workers > 0 && i == columns_[index(WaitKind::omp_idle)])
        cost += Fixed(static_cast<double>(edge.idle_workers));
      factors_[i] = cost.is_zero() ? 0 : cost.value() * edge.ratio;
      passed_on_[i] = cost.is_zero() ? cost : Fixed(factors_[i]);
    }
    if (edge.wants_factors) {
      const auto factors = std::as_bytes(std::span(factors_).first(kinds_));
      const Factors head{location, cursor.factors, static_cast<std::uint32_t>(factors.size())};
      results_.factors.holds(location) ? keep(head, factors.data())
                                       : walk_.send(sweep_.context.owner(location), head, factors);
    }
    if (edge.upstream.begin == edge.upstream.end) return;
    passed_on_[columns_[index(edge.kind)]] += Fixed(rate_of(edge.kind, edge.ratio));
    for (std::size_t i = 0; i < kinds_; ++i) taken_back_[i] = -passed_on_[i];
    change({edge.cause, edge.upstream.end}, -1U, taken_back_.data());
    change({edge.cause, edge.upstream.begin}, 1, passed_on_.data());
  }

  /// Adds to the sum of a thread, from one of its edges on.
  void change(Ref place, std::uint32_t edges, const Fixed* costs) {
    Cursor* cursor = cursors_.holds(place.location) ? &cursors_[place.location] : nullptr;
    if (cursor != nullptr && place.position <= cursor->edge) {
      add(cursor->sum, edges, costs);
      if (cursor->sum.edges == cursor->awaited) walk_.wake(place.location);
      return;
    }
    const auto [sum, is_new] = changes_.find_or_add(place.key());
    if (!is_new) return add(*sum, edges, costs);
    *sum = {edges, costs_.take()};
    for (std::size_t i = 0; i < kinds_; ++i) costs_[sum->costs][i] = costs[i];
    cursor != nullptr ? void(++cursor->changes) : held_.push_back(place);
  }

  void receive(const Change& head, const std::byte* costs) {
    std::memcpy(static_cast<void*>(passed_on_.data()), costs, head.size);
    change(head.place, head.edges, passed_on_.data());
  }

  void keep(const Factors& head, const std::byte* factors) const {
    std::memcpy(&results_.factors[head.location][head.number * kinds_], factors, head.size);
  }

  const Sweep<Edge>& sweep_;
  LongTermFactors& results_;
  std::size_t kinds_ = results_.kinds.size();
  std::array<std::size_t, most_wait_kinds> columns_{};  ///< by kind, its place among those
  Pool<Fixed> costs_{kinds_};
  ByLocation<Cursor> cursors_ = sweep_.by_location<Cursor>();
  SlotMap<Sum> changes_{sweep_.slots()};  ///< by place
  std::vector<Ref> held_;                 ///< the places among them that others walk along
  // Of the edge at hand.
  std::array<double, most_wait_kinds> factors_{};
  std::array<Fixed, most_wait_kinds> passed_on_;
  std::array<Fixed, most_wait_kinds> taken_back_;
  Walk<Edge, Change, Factors> walk_;
};

}  // namespace

std::optional<LongTermFactors> propagate_costs(const Context& context, Graph<Edge> edges, std::uint64_t active,
                                               DefectLog& defects) {
  const SweepPlan plan(context, active);
  if (plan.size() == 0) return std::nullopt;
  LongTermFactors results = announce(context, edges);
  if (results.kinds.empty()) return std::nullopt;
  for (Sweep sweep(plan, std::move(edges)); !BackwardWalker(sweep, results).run(defects);) sweep.gather();
  return results;
}

}  // namespace scout
