#include "analyzer/focus/common_intervals.hpp"

namespace scout {
namespace {

/// The k-th visits of all threads.
struct JointVisit {
  [[nodiscard]] bool overlaps() const { return last_entry < first_exit; }

  Ticks last_entry;
  Ticks first_exit;
  Ticks last_exit;
};

struct JointVisits {
  void merge(const JointVisits& other) {
    if (!other.has_threads) return;
    if (!std::exchange(has_threads, true)) return void(visits = other.visits);
    if (visits.size() != other.visits.size()) visits.clear();
    for (std::size_t k = 0; k < visits.size(); ++k) {
      const JointVisit a = visits[k];
      const JointVisit b = other.visits[k];
      visits[k] = {std::max(a.last_entry, b.last_entry), std::min(a.first_exit, b.first_exit),
                   std::max(a.last_exit, b.last_exit)};
    }
  }

  bool has_threads = false;
  std::vector<JointVisit> visits;  ///< none if the threads differ in their number
};

}  // namespace

Intervals common_intervals(Exchange& exchange, std::vector<std::vector<Interval>> visits) {
  JointVisits joint;
  for (std::vector<Interval>& own : visits) {
    std::ranges::stable_sort(own, {}, &Interval::from);  // tasks end in any order
    JointVisits alone{true, {}};
    for (const auto [from, to] : own) alone.visits.push_back({from, to, to});
    joint.merge(alone);
  }
  joint = exchange.all_reduce(std::move(joint), std::mem_fn(&JointVisits::merge));

  std::vector<Interval> common;
  for (const JointVisit& visit : joint.visits) {
    if (visit.overlaps() && exchange.is_first()) common.push_back({visit.last_entry, visit.last_exit});
  }
  for (std::vector<Interval>& own : visits) {
    for (std::size_t k = 0; k < own.size(); ++k) {
      if (joint.visits.empty() || !joint.visits[k].overlaps()) common.push_back(own[k]);
    }
    own = std::vector<Interval>();
  }
  return exchange.all_reduce(union_of(std::move(common)), [](Intervals& all, const Intervals& more) {
    concatenate(all, more);
    all = union_of(std::move(all));
  });
}

}  // namespace scout
