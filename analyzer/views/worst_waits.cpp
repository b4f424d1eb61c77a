#include "analyzer/views/worst_waits.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <tuple>

#include "analyzer/match/pairwise_waits.hpp"
#include "model/views.hpp"

namespace scout::views {
namespace {

// Enough that the choice does not depend on how the ranks are split among workers.
constexpr std::size_t most_candidates = 2 * Details::most_waits;

std::uint64_t place_key(std::uint32_t path, Rank cause, bool is_for_busiest) {
  return std::uint64_t{path} << 32 | (is_for_busiest ? cause.index() : absent);
}

/// Worst first: the worst of each of the first few places, and up to `most` in all.
std::vector<WaitInstance> thinned(std::vector<WaitInstance> waits, std::size_t most) {
  constexpr std::size_t most_places = Details::most_waits * 3 / 4;
  std::ranges::sort(waits, {}, [](const WaitInstance& w) { return std::tuple(-w.wait, w.rank, w.begin, w.cause); });
  std::vector<std::uint64_t> places;
  std::vector<bool> is_first;
  for (const WaitInstance& wait : waits) {
    const std::uint64_t place = place_key(wait.path, wait.cause, wait.is_for_busiest);
    is_first.push_back(places.size() < most_places && std::ranges::count(places, place) == 0);
    if (is_first.back()) places.push_back(place);
  }
  std::vector<WaitInstance> kept;
  for (std::size_t i = 0, others = 0; i < waits.size(); ++i) {
    // One late arrival, such as at a collective, ends the waits of many ranks.
    const auto is_alike = [&](const WaitInstance& worse) {
      return worse.cause == waits[i].cause && worse.begin + worse.wait == waits[i].begin + waits[i].wait;
    };
    const bool has_room = others < most - places.size();
    if (!is_first[i] && (!has_room || std::ranges::any_of(kept, is_alike))) continue;
    others += is_first[i] ? 0 : 1;
    kept.push_back(waits[i]);
  }
  return kept;
}

/// Calls `use(position, wait, cause, kind)` for each wait of a master for another rank.
void for_each_wait(const TracedProcess& process, const Matches& matches, auto use) {
  PairwiseWaits(matches, process.rank, process.master()).for_each([&](const Candidate& wait) {
    use(wait.waiter.position, wait.wait, wait.cause, wait.kind);
  });
  const ProcessMatches& own = matches.processes[process.rank];
  for (std::size_t i = 0; i < own.collectives.size(); ++i) {
    const CollectiveWait& wait = own.collective_waits[i];
    if (wait.cause.location.valid() && wait.wait > 0)
      use(own.collectives[i].completion, wait.wait, wait.cause, wait.sync.kind());
  }
}

/// Adds the worst wait of each place of one rank.
void add_candidates(const Context& context, const TracedProcess& process, const Matches& matches,
                    const BusiestRanks& busiest, std::vector<WaitInstance>& candidates) {
  const Thread& master = process.master();
  boost::unordered_flat_map<std::uint64_t, WaitInstance> by_place;
  for_each_wait(process, matches, [&](Position position, Ticks wait, Ref cause, WaitKind kind) {
    if (position >= master.positions) return;
    const Rank rank = context.rank_of(cause.location);
    bool is_for_busiest = false;
    for (const BusiestRanks::Entry& entry : busiest.entries) is_for_busiest |= entry.rank == rank;
    const CallRow& call = master.calls[master.row_at(position)];
    WaitInstance& worst = by_place[place_key(call.path, rank, is_for_busiest)];
    if (wait > worst.wait)
      worst = {call.enter, wait, process.rank, rank, master.paths[call.path].path, kind, is_for_busiest};
  });
  for (const auto& [place, wait] : by_place) candidates.push_back(wait);
}

}  // namespace

BusiestRanks BusiestRanks::of(const Context& context, const LocalTrace& trace, const Matches& matches) {
  BusiestRanks all;
  for (const TracedProcess& process : trace.processes) {
    Entry& entry = all.entries.emplace_back(Entry{0, process.rank});
    for_each_wait(process, matches, [&](Position, Ticks wait, Ref, WaitKind) { entry.waiting += wait; });
  }
  BusiestRanks busiest{std::clamp<std::size_t>(context.definitions.system.processes.size() / 4, 1, 3), {}};
  busiest.merge(all);
  return busiest;
}

void BusiestRanks::merge(const BusiestRanks& other) {
  std::vector<Entry> both = entries;
  concatenate(both, other.entries);
  entries.resize(std::min(both.size(), most));
  std::partial_sort_copy(both.begin(), both.end(), entries.begin(), entries.end());
}

WorstWaits WorstWaits::of(const Context& context, const LocalTrace& trace, const Matches& matches,
                          const BusiestRanks& busiest) {
  WorstWaits worst;
  for (const TracedProcess& process : trace.processes) {
    add_candidates(context, process, matches, busiest, worst.candidates);
    if (worst.candidates.size() > 16 * most_candidates)
      worst.candidates = thinned(std::move(worst.candidates), most_candidates);
  }
  return worst;
}

void WorstWaits::merge(const WorstWaits& other) {
  concatenate(candidates, other.candidates);
  candidates = thinned(std::move(candidates), most_candidates);
}

std::vector<WaitInstance> WorstWaits::chosen() const { return thinned(candidates, Details::most_waits); }

}  // namespace scout::views
