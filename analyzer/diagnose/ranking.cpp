// Changes are chosen one after the other, each by what it gains beyond those before. So a second remedy for the same
// fault gains nothing, and makes no second finding.
#include <bit>

#include "analyzer/diagnose/parts.hpp"

namespace scout {
namespace {

class Ranking {
  using Standing = Proposal::Standing;

 public:
  Ranking(std::span<const Proposal> proposals, const Replayer& replay, std::size_t sets_at_once, double run_time)
      : proposals_(proposals), replay_(replay), sets_at_once_(sets_at_once), run_time_(run_time) {
    std::vector<ChangeSet> first;
    for (std::size_t i = 0; i < proposals.size(); ++i) open_ |= first.emplace_back(set_of(i));
    if (proposals.size() > 1) first.push_back(open_);
    learn(std::move(first));
    // What gains little alone, and is not of a kind that others hide, needs no further replay.
    const ChangeSet all = open_;
    open_ = where(all, [&](std::size_t i) { return can_be_hidden(i) || alone(i) >= least(i) / 3; });
    best_case_ = gain(all);
  }

  /// Of several ways to gain about as much, it takes the one with the fewest findings.
  void choose() {
    const ChangeSet noise = standing(Standing::noise);
    ChangeSet best = choose_after(0);
    for (const std::size_t i : sorted(standing(Standing::simplifying), [&](std::size_t of) { return alone(of); })) {
      const bool can_simplify = std::popcount(best) > 1 || (best & noise) != 0;
      if (!can_simplify || alone(i) < in_seconds(least_gain::blemish)) continue;
      const ChangeSet other = choose_after(set_of(i));
      const auto size = [&](ChangeSet set) { return std::pair(std::popcount(set), (set & noise) != 0); };
      if (size(other) < size(best) && gain(other) >= 0.85 * gain(best)) best = other;
    }
    chosen_ = best;
  }

  /// For an inefficient run, whose losses are each no more than usual.
  void choose_any() {
    const auto is_worth_it = [&](std::size_t i) {
      return proposals_[i].standing != Standing::last && alone(i) >= in_seconds(least_gain::fault);
    };
    if (const auto best = best_of(where(all(), is_worth_it)); best && chosen_ == 0) chosen_ = set_of(*best);
  }

  /// A chain's bound also holds much of an imbalance, if there is one. It then counts for less.
  std::vector<Fault> faults(bool is_balanced) && {
    open_ = chosen_;
    // Those that hide each other share the credit.
    const auto credit = [&](std::size_t i) {
      const bool is_chain = proposals_[i].fault.kind == FindingKind::serial_chain;
      return alone(i) + gain(chosen_) - gain(chosen_ & ~set_of(i)) - (is_chain && !is_balanced ? alone(i) : 0);
    };
    std::vector<Fault> faults;
    ChangeSet so_far = 0;
    for (const std::size_t i : sorted(chosen_, credit)) faults.push_back(fault_of(i, gain(so_far |= set_of(i)), false));
    const ChangeSet minor = where(all() & ~chosen_, [&](std::size_t i) {
      return alone(i) >= in_seconds(least_gain::fault) && alone(i) < least(i);
    });
    for (const std::size_t i : sorted(minor, [&](std::size_t of) { return alone(of); }))
      faults.push_back(fault_of(i, alone(i), true));
    return faults;
  }

 private:
  [[nodiscard]] ChangeSet all() const { return static_cast<ChangeSet>(set_of(proposals_.size()) - set_of(0)); }
  [[nodiscard]] double in_seconds(double share) const { return std::max(share * run_time_, least_gain::seconds); }
  /// A run that is not healthy anyway hears of smaller losses too.
  [[nodiscard]] double least(std::size_t i) const {
    return in_seconds(std::max(least_gain::fault, proposals_[i].least_gain / (chosen_ == 0 ? 1 : 2)));
  }
  [[nodiscard]] bool can_be_hidden(std::size_t i) const { return proposals_[i].least_gain <= least_gain::blemish; }
  [[nodiscard]] ChangeSet standing(Standing standing) const {
    return where(open_, [&](std::size_t i) { return proposals_[i].standing == standing; });
  }
  double alone(std::size_t i) { return gain(set_of(i)); }
  double beyond_chosen(unsigned set) { return gain(chosen_ | set) - gain(chosen_); }

  [[nodiscard]] Fault fault_of(std::size_t i, double cumulative, bool is_minor) {
    Fault fault = proposals_[i].fault;
    fault.gain = alone(i);
    fault.cumulative_gain = cumulative;
    fault.is_minor = is_minor;
    return fault;
  }

  template <class Test>
  ChangeSet where(unsigned set, Test holds) const {
    ChangeSet found = 0;
    for (std::size_t i = 0; i < proposals_.size(); ++i) {
      if ((set & set_of(i)) != 0 && holds(i)) found |= set_of(i);
    }
    return found;
  }

  template <class Value>
  std::vector<std::size_t> sorted(unsigned set, Value value_of) const {
    std::vector<std::size_t> members;
    where(set, [&](std::size_t i) { return members.push_back(i), true; });
    std::ranges::stable_sort(members, std::greater(), value_of);
    return members;
  }

  std::optional<std::size_t> best_of(unsigned set) {
    const std::vector<std::size_t> members = sorted(set, [&](std::size_t i) { return beyond_chosen(set_of(i)); });
    return members.empty() ? std::nullopt : std::optional(members.front());
  }

  ChangeSet choose_after(ChangeSet first) {
    // To drop dependencies would cure any waiting, so that is for what remains when all else is tried.
    const unsigned last = standing(Standing::simplifying) | standing(Standing::last);
    for (chosen_ = first; choose_best(open_ & ~last) || choose_hidden() || choose_best(last);) {
    }
    return chosen_;
  }

  /// Whether all changes together gain no more than the chosen. That saves a replay where there is one fault.
  bool is_exhausted() {
    return chosen_ != 0 && std::abs(best_case_ - gain(chosen_)) < in_seconds(least_gain::fault) / 2;
  }

  bool choose_best(unsigned among) {
    if (is_exhausted()) return false;
    const auto best =
        best_of(where(among & ~chosen_, [&](std::size_t i) { return beyond_chosen(set_of(i)) >= least(i); }));
    if (best) chosen_ |= set_of(*best);
    return best.has_value();
  }

  /// Takes the changes that gain only together, without those that they can do without.
  bool choose_hidden() {
    ChangeSet group = where(open_ & ~chosen_, [&](std::size_t i) { return can_be_hidden(i); });
    if (std::popcount(group) < 2 || is_exhausted()) return false;
    where(group, [&](std::size_t i) {
      const auto others = static_cast<ChangeSet>(group & ~set_of(i));
      if (beyond_chosen(group) - beyond_chosen(others) < least(i)) group = others;
      return true;
    });
    chosen_ |= group;
    return group != 0;
  }

  double gain(unsigned set) {
    if (set != 0 && !gains_[set]) learn({static_cast<ChangeSet>(set)});
    return gains_[set].value_or(0);
  }

  /// The lanes that are left take the sets that may be asked for next.
  void learn(std::vector<ChangeSet> sets) {
    std::vector<ChangeSet> spare;
    for (unsigned set = open_; set != 0; set = (set - 1) & open_) {
      if (!gains_[set] && std::ranges::count(sets, set) == 0) spare.push_back(static_cast<ChangeSet>(set));
    }
    const unsigned likely = chosen_ != 0 ? chosen_ : set_of(0);
    std::ranges::sort(spare, {},
                      [&](unsigned set) { return std::tuple((set & likely) != likely, std::popcount(set), set); });
    spare.resize(std::min(spare.size(), sets_at_once_ - sets.size()));
    concatenate(sets, spare);
    const std::vector<double> gains = replay_(sets);
    for (std::size_t i = 0; i < sets.size(); ++i) gains_[sets[i]] = gains[i];
  }

  std::span<const Proposal> proposals_;
  const Replayer& replay_;
  std::size_t sets_at_once_;
  double run_time_;
  ChangeSet open_ = 0;  ///< those that can still be chosen, or are
  ChangeSet chosen_ = 0;
  double best_case_ = 0;
  std::array<std::optional<double>, std::size_t{2} << most_changes> gains_;
};

}  // namespace

std::vector<Fault> rank_faults(std::span<const Proposal> proposals, const Replayer& replay, std::size_t sets_at_once,
                               const EfficiencyTimes& times) {
  constexpr double good = 1 - least_gain::inherent;
  Ranking ranking(proposals, replay, sets_at_once, times.window);
  ranking.choose();
  if (times.mean_useful < good * times.window) ranking.choose_any();
  return std::move(ranking).faults(times.mean_outside_mpi >= good * times.max_outside_mpi);
}

}  // namespace scout
