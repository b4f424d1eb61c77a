// Remedies are chosen one after the other, each by what it gains beyond those before. So a second remedy for the same
// fault gains nothing, and makes no second finding.
#include <bit>

#include "analyzer/diagnose/parts.hpp"

namespace scout {
namespace {

/// The indices of the proposals in a set.
std::vector<std::size_t> members_of(unsigned set) {
  std::vector<std::size_t> members;
  for (std::size_t i = 0; i < most_remedies; ++i) {
    if ((set & set_of(i)) != 0) members.push_back(i);
  }
  return members;
}

template <class Test>
unsigned those_of(unsigned set, Test holds) {
  for (const std::size_t i : members_of(set)) set &= holds(i) ? ~0U : ~unsigned{set_of(i)};
  return set;
}

/// Largest first.
template <class Value>
std::vector<std::size_t> sorted_by(unsigned set, Value value_of) {
  std::vector<std::size_t> members = members_of(set);
  std::ranges::stable_sort(members, std::greater(), value_of);
  return members;
}

/// The gains of sets of remedies. A sweep is dear and its lanes are cheap, so it also replays what may be asked next.
class KnownGains {
 public:
  /// Starts with each remedy alone, and all together.
  KnownGains(const Replayer& replay, std::size_t sets_at_once, unsigned all)
      : open(all), replay_(replay), sets_at_once_(sets_at_once) {
    std::vector<RemedySet> first;
    for (const std::size_t i : members_of(all)) first.push_back(set_of(i));
    if (first.size() > 1) first.push_back(static_cast<RemedySet>(all));
    learn(std::move(first));
  }

  double operator()(unsigned set) {
    if (set != 0 && !gains_[set]) learn({static_cast<RemedySet>(set)});
    return gains_[set].value_or(0);
  }

  unsigned open;        ///< the remedies that can still be part of a question
  unsigned likely = 0;  ///< and those that most questions will have

 private:
  void learn(std::vector<RemedySet> sets) {
    std::vector<RemedySet> spare;
    for (unsigned set = open; set != 0; set = (set - 1) & open) {
      if (!gains_[set] && std::ranges::count(sets, set) == 0) spare.push_back(static_cast<RemedySet>(set));
    }
    const unsigned wanted = likely != 0 ? likely : set_of(0);
    std::ranges::sort(spare, {},
                      [&](unsigned set) { return std::tuple((set & wanted) != wanted, std::popcount(set), set); });
    spare.resize(std::min(spare.size(), sets_at_once_ - sets.size()));
    concatenate(sets, spare);
    const std::vector<double> gains = replay_(sets);
    for (std::size_t i = 0; i < sets.size(); ++i) gains_[sets[i]] = gains[i];
  }

  const Replayer& replay_;
  std::size_t sets_at_once_;
  std::array<std::optional<double>, std::size_t{2} << most_remedies> gains_;
};

class Ranking {
  using Standing = Proposal::Standing;

 public:
  Ranking(std::span<const Proposal> proposals, const Replayer& replay, std::size_t sets_at_once, double run_time)
      : proposals_(proposals), run_time_(run_time), gain_(replay, sets_at_once, all_) {
    // What gains little alone, and is not of a kind that others hide, needs no further replay.
    gain_.open = those_of(all_, [&](std::size_t i) { return can_be_hidden(i) || alone(i) >= least(i) / 3; });
  }

  /// Of several ways to gain about as much, it takes the one with the fewest findings.
  void choose() {
    const unsigned noise = with(Standing::noise);
    const auto size = [&](unsigned set) { return std::pair(std::popcount(set), (set & noise) != 0); };
    unsigned best = choose_after(0);
    for (const std::size_t i : sorted_by(with(Standing::simplifying), [&](std::size_t of) { return alone(of); })) {
      if (size(best) <= size(set_of(i)) || alone(i) < in_seconds(threshold::blemish)) continue;
      const unsigned other = choose_after(set_of(i));
      if (size(other) < size(best) && gain_(other) >= about_as_much * gain_(best)) best = other;
    }
    gain_.open = chosen_ = best;
  }

  /// For an inefficient run whose losses are each no more than usual.
  void choose_at_least_one() {
    if (chosen_ != 0) return;
    take_best(those_of(all_, [&](std::size_t i) {
      return proposals_[i].standing != Standing::last && alone(i) >= in_seconds(threshold::fault);
    }));
  }

  std::vector<Fault> faults(bool is_balanced) {
    // Those that hide each other share the credit.
    std::vector<std::size_t> order = sorted_by(
        chosen_, [&](std::size_t i) { return alone(i) + gain_(chosen_) - gain_(chosen_ & ~unsigned{set_of(i)}); });
    // A chain is work that is balanced and still waits. Until it is balanced, the chain's bound holds the imbalance
    // too.
    const auto imbalance = std::ranges::find_if(
        order, [&](std::size_t i) { return proposals_[i].moves_work && !proposals_[i].fault.ranks.empty(); });
    if (!is_balanced && imbalance != order.end() && proposals_[order.front()].fault.kind == FindingKind::serial_chain)
      std::rotate(order.begin(), imbalance, imbalance + 1);

    std::vector<Fault> faults;
    faults.reserve(proposals_.size());
    for (unsigned so_far = 0; const std::size_t i : order) faults.push_back(fault_of(i, so_far |= set_of(i), false));
    const unsigned minor = those_of(all_ & ~chosen_, [&](std::size_t i) {
      return alone(i) >= in_seconds(threshold::fault) && alone(i) < least(i);
    });
    for (const std::size_t i : sorted_by(minor, [&](std::size_t of) { return alone(of); }))
      faults.push_back(fault_of(i, set_of(i), true));
    return faults;
  }

 private:
  static constexpr double about_as_much = 0.85;

  [[nodiscard]] double in_seconds(double share) const { return std::max(share * run_time_, threshold::seconds); }
  /// A run that is not healthy anyway hears of smaller losses too. Not of its files: every program has some, and their
  /// gain is that of having none.
  [[nodiscard]] double least(std::size_t i) const {
    const bool is_halved = chosen_ != 0 && proposals_[i].fault.kind != FindingKind::file_io;
    return in_seconds(std::max(threshold::fault, proposals_[i].least_gain / (is_halved ? 2 : 1)));
  }
  [[nodiscard]] bool can_be_hidden(std::size_t i) const { return proposals_[i].least_gain <= threshold::blemish; }
  [[nodiscard]] unsigned with(Standing standing) const {
    return those_of(gain_.open, [&](std::size_t i) { return proposals_[i].standing == standing; });
  }
  double alone(std::size_t i) { return gain_(set_of(i)); }
  double beyond_chosen(unsigned set) { return gain_(chosen_ | set) - gain_(chosen_); }

  Fault fault_of(std::size_t i, unsigned with_those_before, bool is_minor) {
    Fault fault = proposals_[i].fault;
    fault.gain = alone(i);
    fault.cumulative_gain = gain_(with_those_before);
    fault.is_minor = is_minor;
    return fault;
  }

  unsigned choose_after(unsigned first) {
    // To drop dependencies would cure any waiting, so that is for what remains when all else is tried.
    const unsigned last = with(Standing::simplifying) | with(Standing::last);
    for (gain_.likely = chosen_ = first; !is_exhausted(); gain_.likely = chosen_) {
      if (!take_best(worthwhile(gain_.open & ~last)) && !take_hidden() && !take_best(worthwhile(last))) break;
    }
    return chosen_;
  }

  /// Whether all remedies together gain no more than the chosen. That saves a replay where there is one fault.
  bool is_exhausted() {
    return chosen_ != 0 && std::abs(gain_(all_) - gain_(chosen_)) < in_seconds(threshold::fault) / 2;
  }

  unsigned worthwhile(unsigned set) {
    const auto is_named = [&](PathId place) {
      return those_of(chosen_, [&](std::size_t i) { return proposals_[i].fault.place == place; }) != 0;
    };
    return those_of(set & ~chosen_, [&](std::size_t i) {
      return !is_named(proposals_[i].fault.place) && beyond_chosen(set_of(i)) >= least(i);
    });
  }

  /// To even out noise cures much of any waiting, so a remedy with evidence of its own need only gain about as much.
  bool take_best(unsigned among) {
    const auto merit = [&](std::size_t i) {
      return beyond_chosen(set_of(i)) * (proposals_[i].standing == Standing::noise ? about_as_much : 1);
    };
    if (among != 0) chosen_ |= set_of(sorted_by(among, merit).front());
    return among != 0;
  }

  /// Takes the remedies that gain only together, without those that they can do without.
  bool take_hidden() {
    unsigned group = those_of(gain_.open & ~chosen_, [&](std::size_t i) { return can_be_hidden(i); });
    if (std::popcount(group) < 2) return false;
    for (const std::size_t i : members_of(group)) {
      const unsigned others = group & ~unsigned{set_of(i)};
      if (beyond_chosen(group) - beyond_chosen(others) < least(i)) group = others;
    }
    if (beyond_chosen(group) < in_seconds(threshold::fault)) return false;
    chosen_ |= group;
    return true;
  }

  std::span<const Proposal> proposals_;
  double run_time_;
  unsigned all_ = (2U << proposals_.size()) - 2;
  unsigned chosen_ = 0;
  KnownGains gain_;
};

}  // namespace

std::vector<Fault> rank_faults(std::span<const Proposal> proposals, const Replayer& replay, std::size_t sets_at_once,
                               const EfficiencyTimes& times) {
  constexpr double good = 1 - threshold::inherent;
  Ranking ranking(proposals, replay, sets_at_once, times.window);
  ranking.choose();
  const double useful = times.devices.count > 0 ? times.devices.mean_computing : times.mean_useful;
  if (useful < good * times.window) ranking.choose_at_least_one();
  return ranking.faults(times.mean_outside_mpi >= good * times.max_outside_mpi);
}

}  // namespace scout
