// Where a thread last synchronised with whom.
#pragma once

#include "analyzer/causes/activity.hpp"

namespace scout {

class LastSynchronisations {
 public:
  LastSynchronisations(const Context& context, const Share& share) : context_(context), share_(share) {}

  /// Goes through the points of a thread in order, with `at_cause_point(Meeting, Spot)` for those at which it ended the
  /// wait of one other call, and `at_point(Point, Spot)` for the rest. The queries then see only earlier points.
  void walk(const Thread& thread, std::span<const CausePoint> cause_points, auto at_cause_point, auto at_point) {
    reset(ranks_);
    sets_.clear();
    teams_.clear();
    const std::span<const SyncPoint> points = thread.points.rows();
    std::uint32_t order = 0;
    for (std::uint32_t next = 0; next < points.size() || !cause_points.empty();) {
      if (!cause_points.empty() &&
          (next == points.size() || cause_points.front().cause.position <= points[next].position)) {
        const CausePoint& cause_point = cause_points.front();
        const Place place{thread.row_at(cause_point.cause.position), next};
        at_cause_point(cause_point, place);
        ranks_[context_.rank_of(cause_point.waiter)] = {place, ++order,
                                                        thread.calls[place.row].duration - cause_point.completion};
        cause_points = cause_points.subspan(1);
      } else {
        const SyncPoint& point = points[next];
        const std::uint32_t row = thread.row_at(point.position);
        at_point(point, Place{row, next});
        remember(thread, point.sync, {{row, ++next}, ++order, point.discount});
      }
    }
  }

  [[nodiscard]] IntervalStart last_with(Rank rank) const {
    const auto alone = ranks_.find(rank);
    const IntervalStart start = alone == ranks_.end() ? IntervalStart() : alone->second;
    for (auto set = sets_.rbegin(); set != sets_.rend() && set->start.order > start.order; ++set) {
      const bool is_member = set->partners == Partners::group
                                 ? context_.definitions.groups[set->id].place_of(rank).has_value()
                                 : share_.subsets[set->id].contains(rank);
      if (is_member) return set->start;
    }
    return start;
  }

  [[nodiscard]] IntervalStart last_in_team(Synchronisation sync) const {
    return sync.partners() == Partners::team && sync.id() < teams_.size() ? teams_[sync.id()] : IntervalStart();
  }

 private:
  struct Set {
    Partners partners;
    std::uint32_t id;
    IntervalStart start;
  };

  void remember(const Thread& thread, Synchronisation sync, const IntervalStart& start) {
    switch (sync.partners()) {
      case Partners::rank_and_own: ranks_[context_.rank_of(thread.location)] = start; [[fallthrough]];
      case Partners::rank: ranks_[sync.id()] = start; break;
      case Partners::group:
      case Partners::subset: {
        // A program uses few sets over and over, so forgetting the last meeting with the same set keeps the list short.
        constexpr std::ptrdiff_t horizon = 8;
        const auto recent = sets_.end() - std::min(horizon, std::ssize(sets_));
        const auto is_same = [&](const Set& set) { return set.partners == sync.partners() && set.id == sync.id(); };
        sets_.erase(std::remove_if(recent, sets_.end(), is_same), sets_.end());
        sets_.push_back({sync.partners(), sync.id(), start});
        break;
      }
      default: teams_.resize(sync.id() + 1); teams_.back() = start;
    }
  }

  const Context& context_;
  const Share& share_;
  boost::unordered_flat_map<std::uint32_t, IntervalStart> ranks_;
  std::vector<Set> sets_;             ///< the latest last
  std::vector<IntervalStart> teams_;  ///< by depth
};

/// The meetings at which a thread was the cause.
inline std::span<const CausePoint> meetings_of(const Share& share, const Thread& thread) {
  return rows_with(share.cause_points.rows(), thread.location,
                   [](const CausePoint& cause_point) { return cause_point.cause.location; });
}

}  // namespace scout
