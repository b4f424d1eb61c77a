// Chooses the waits that the timeline lists, and those that it shows closely. The choice does not depend on how the
// ranks are split among workers.
#include "analyzer/views/worst_waits.hpp"

#include <algorithm>
#include <tuple>

#include "analyzer/views/limits.hpp"
#include "analyzer/views/pair_sums.hpp"

namespace scout::views {
namespace {

constexpr std::size_t most_places = 24;

/// Worst first, and no more than `most_alike` with one key.
void keep_worst(std::vector<SingleWait>& waits, std::size_t most, std::size_t most_alike, auto key_of) {
  std::ranges::sort(waits, {}, [](const SingleWait& w) { return std::tuple(-w.ticks, w.waiter.key(), w.kind); });
  std::vector<SingleWait> kept;
  for (const SingleWait& wait : waits) {
    if (kept.size() == most) break;
    if (std::cmp_less(std::ranges::count(kept, key_of(wait), key_of), most_alike)) kept.push_back(wait);
  }
  waits = std::move(kept);
}

/// One late arrival at a collective ends the waits of all its members, which would fill the list.
void keep_listed(std::vector<SingleWait>& waits) {
  keep_worst(waits, Views::most_waits, Views::most_waits_of_arrival, [](const SingleWait& w) { return w.cause.key(); });
}

void keep_one_of_each_place(std::vector<SingleWait>& waits) {
  keep_worst(waits, most_places, 1, [](const SingleWait& wait) { return wait.path.index(); });
}

std::vector<SingleWait> of_all_workers(const Context& context, std::vector<SingleWait> own, auto keep) {
  std::erase_if(own, [](const SingleWait& wait) { return wait.ticks == 0; });
  keep(own);
  return context.exchange.all_reduce(std::move(own), [&](auto& all, const auto& more) {
    concatenate(all, more);
    keep(all);
  });
}

}  // namespace

WaitSurvey::WaitSurvey(const Context& context, const LocalTrace& trace, const Waits& waits)
    : context_(context),
      devices_(context, waits),
      by_path_(trace.path_count()),
      by_cause_(context.definitions.system.processes.size()) {
  PairAdder pairs(by_cause_.size());
  for (const TracedProcess& process : trace.processes) {
    pairs.turn_to(process.rank);
    const bool is_listed = is_drawn(context.options, process.rank);
    Ticks for_others = 0;
    for (const Thread& thread : process.threads) {
      for (const SyncPoint& point : waits.points[thread.location]) {
        const Ticks ticks = point.wait;
        if (ticks <= 0 || !point.cause.location.valid()) continue;
        const Rank cause = context.rank_of(point.cause.location);
        if (cause != process.rank) {
          pairs.add(cause, static_cast<std::uint64_t>(ticks));
          for_others += ticks;
        }
        if (is_listed) consider(thread, point, cause);
      }
    }
    if (is_listed) waiting_.emplace_back(for_others, process.rank);
  }
  pairs_ = std::move(pairs).finish();
}

// Of equal waits the first counts, here as in `keep_worst`.
inline void WaitSurvey::consider(const Thread& thread, const SyncPoint& point, Rank cause) {
  const Ticks ticks = point.wait;
  const PathId path = thread.paths[point.path].path;
  if (!path.valid() || ticks <= std::min({shortest_listed_, by_path_[path].ticks, by_cause_[cause].ticks})) return;
  const SingleWait wait{{thread.location, point.position},
                        devices_.cause_of(thread.location, point),
                        thread.call_at(point.position).enter,
                        ticks,
                        path,
                        point.sync.kind()};
  for (SingleWait* worst : {&by_path_[path], &by_cause_[cause]}) {
    if (ticks > worst->ticks) *worst = wait;
  }
  if (ticks <= shortest_listed_) return;
  listed_.push_back(wait);
  if (listed_.size() < 4 * Views::most_waits) return;
  keep_listed(listed_);
  if (listed_.size() == Views::most_waits) shortest_listed_ = listed_.back().ticks;
}

std::vector<SingleWait> WaitSurvey::worst() const { return of_all_workers(context_, listed_, keep_listed); }

std::vector<SingleWait> WaitSurvey::examples() const {
  static constexpr std::size_t most_busy = 4;
  const auto keep_busiest = [](auto& ranks) {
    std::ranges::partial_sort(ranks, ranks.begin() + std::min<std::ptrdiff_t>(std::ssize(ranks), most_busy));
    ranks.resize(std::min(ranks.size(), most_busy));
  };
  auto busiest = waiting_;
  keep_busiest(busiest);
  busiest = context_.exchange.all_reduce(std::move(busiest), [&](auto& all, const auto& more) {
    concatenate(all, more);
    keep_busiest(all);
  });
  std::vector<SingleWait> caused;
  caused.reserve(busiest.size());
  for (const auto& [waiting, rank] : busiest) caused.push_back(by_cause_[rank]);
  std::vector<SingleWait> examples = of_all_workers(context_, caused, [&](std::vector<SingleWait>& waits) {
    keep_worst(waits, most_busy, 1,
               [&](const SingleWait& wait) { return context_.rank_of(wait.cause.location).index(); });
  });
  concatenate(examples, of_all_workers(context_, by_path_, keep_one_of_each_place));
  return examples;
}

}  // namespace scout::views
