// Where a thread last synchronised with each partner. The interval that explains a wait starts there.
#pragma once

#include "analyzer/causes/activity.hpp"

namespace scout {

class LastSynchronisations {
 public:
  LastSynchronisations(const Context& context, const Waits& waits) : context_(context), waits_(waits) {}

  /// Goes through a thread in order, with `at_cause_point(CausePoint, Place)` where it ended the wait of one other
  /// call, and `at_point(SyncPoint, Place)` at its other points. The queries then see only earlier ones.
  void walk(const Thread& thread, auto at_cause_point, auto at_point) {
    for (const Rank rank : partners_) ranks_[rank] = {};
    partners_.clear();
    sets_.clear();
    teams_.clear();
    const std::span<const SyncPoint> points = waits_.points[thread.location].rows();
    std::span<CausePoint> causes = rows_with(waits_.cause_points.rows(), thread.location,
                                             [](const CausePoint& point) { return point.cause.location; });
    std::uint32_t order = 0;
    for (std::uint32_t next = 0; next < points.size() || !causes.empty();) {
      if (!causes.empty() && (next == points.size() || causes.front().cause.position <= points[next].position)) {
        const CausePoint& point = std::exchange(causes, causes.subspan(1)).front();
        const Place place{thread.row_at(point.cause.position), next};
        if (causes.size() > ahead) prefetch_at(thread, causes[ahead].cause.position, causes[ahead / 2].cause.position);
        at_cause_point(point, place);
        remember(context_.rank_of(point.waiter), {place, ++order, thread.calls[place.row].duration - point.overhang});
      } else {
        // The points of one record do not start each other's intervals.
        const Position position = points[next].position;
        const std::uint32_t row = thread.row_at(position);
        if (next + ahead < points.size())
          prefetch_at(thread, points[next + ahead].position, points[next + ahead / 2].position);
        for (std::uint32_t i = next; i < points.size() && points[i].position == position; ++i)
          at_point(points[i], Place{row, i});
        while (next < points.size() && points[next].position == position) {
          const SyncPoint& point = points[next];
          ++next;
          if (point.sync.kind() != WaitKind::device)
            remember(thread, point.sync, {{row, next}, ++order, point.before_interval});
        }
      }
    }
  }

  [[nodiscard]] const IntervalStart& last_with(Rank rank) const {
    const IntervalStart& start = ranks_[rank];
    for (auto set = sets_.rbegin(); set != sets_.rend() && set->start.order > start.order; ++set) {
      if (waits_.rank_sets.contains(context_.definitions, set->id, rank)) return set->start;
    }
    return start;
  }

  [[nodiscard]] IntervalStart last_in_team(Synchronisation sync) const {
    return !sync.is_first_of_team() && sync.team_depth() < teams_.size() ? teams_[sync.team_depth()] : IntervalStart();
  }

 private:
  static constexpr std::size_t ahead = 6;

  /// Points may be far apart. A call tells where its part of the timeline lies, so it is loaded earlier.
  [[gnu::always_inline]] static void prefetch_at(const Thread& thread, Position far, Position near) {
    __builtin_prefetch(&thread.calls[thread.row_at(far)]);
    __builtin_prefetch(thread.timeline.data() + thread.calls[thread.row_at(near)].anchor);
  }

  struct Set {
    std::uint32_t id;
    IntervalStart start;
  };

  void remember(Rank rank, const IntervalStart& start) {
    if (ranks_[rank].order == 0) partners_.push_back(rank);
    ranks_[rank] = start;
  }

  void remember(const Thread& thread, Synchronisation sync, const IntervalStart& start) {
    switch (sync.partners()) {
      case Partners::rank_and_own: remember(context_.rank_of(thread.location), start); [[fallthrough]];
      case Partners::rank: remember(Rank{sync.id()}, start); break;
      case Partners::set: remember_set({sync.id(), start}); break;
      case Partners::team: teams_.resize(sync.team_depth() + 1); teams_.back() = start;
    }
  }

  /// A program mostly uses few sets over and over. So that the list stays short if it uses many, a tiny one is noted
  /// for each of its members at once, and a small one when it is no longer recent.
  void remember_set(const Set& set) {
    constexpr std::ptrdiff_t recent = 4;
    constexpr std::size_t tiny = 8;
    constexpr std::size_t small = 64;
    const auto size_of = [&](const Set& of) { return waits_.rank_sets.size_bound(context_.definitions, of.id); };
    if (size_of(set) <= tiny) return remember_members(set);
    const auto is_same = [&](const Set& other) { return other.id == set.id; };
    auto gone = std::find_if(sets_.end() - std::min(2 * recent, std::ssize(sets_)), sets_.end(), is_same);
    if (gone == sets_.end() && std::ssize(sets_) >= recent && size_of(gone[-recent]) <= small)
      remember_members(*(gone -= recent));
    if (gone != sets_.end()) sets_.erase(gone);
    sets_.push_back(set);
  }

  void remember_members(const Set& set) {
    waits_.rank_sets.for_each(context_.definitions, set.id, [&](Rank rank) {
      if (ranks_[rank].order < set.start.order) remember(rank, set.start);
    });
  }

  const Context& context_;
  const Waits& waits_;
  Column<IntervalStart> ranks_{context_.definitions.system.processes.size()};
  std::vector<Rank> partners_;        ///< those that have an entry there
  std::vector<Set> sets_;             ///< the latest last
  std::vector<IntervalStart> teams_;  ///< by depth
};

}  // namespace scout
