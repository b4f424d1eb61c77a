#include "analyzer/views/worst_waits.hpp"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <tuple>

#include "analyzer/match/pairwise_waits.hpp"

namespace scout::views {
namespace {

// Enough that the choice does not depend on how the ranks are split among workers.
constexpr std::size_t most_offers = 2 * Details::most_waits;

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

/// Calls `use(process, pairwise)` with the pairwise waits of each master.
void for_each_master(const Share& share, auto use) {
  for (const TracedProcess& process : share.processes)
    use(process, PairwiseWaits(share, process, process.threads.front()));
}

/// The worst wait of each place of one rank.
class RankOffers {
 public:
  RankOffers(const Context& context, const BusiestRanks& busiest, const TracedProcess& process)
      : context_(context), busiest_(busiest), process_(process), master_(process.threads.front()) {}

  void add_pairwise(PairwiseWaits waits) {
    waits.for_each([&](const Candidate& wait) { consider(wait.waiter.position, wait.wait, wait.cause, wait.kind); });
  }

  void add_collectives() {
    for (std::size_t i = 0; i < process_.collective_waits.size(); ++i) {
      const CollectiveWait& result = process_.collective_waits[i];
      const Position position = process_.mpi.collectives[i].completion;
      if (position >= master_.positions || !result.cause.location.valid() || result.wait <= 0) continue;
      consider(position, result.wait, result.cause, result.sync.wait_kind());
    }
  }

  void append_to(std::vector<WaitInstance>& offers) const {
    for (const auto& [place, wait] : worst_) {
      if (wait.wait > 0) offers.push_back(wait);
    }
  }

 private:
  void consider(Position position, Ticks wait, Ref cause, WaitKind kind) {
    const Rank rank = context_.rank_of(cause.location);
    bool is_for_busiest = false;
    for (const BusiestRanks::Entry& entry : busiest_.entries) is_for_busiest |= entry.rank == rank;
    const CallRow& call = master_.calls[master_.row_at(position)];
    WaitInstance& worst = worst_[place_key(call.path, rank, is_for_busiest)];
    if (wait > worst.wait)
      worst = {call.enter, wait, process_.rank, rank, master_.paths[call.path].path, kind, is_for_busiest};
  }

  const Context& context_;
  const BusiestRanks& busiest_;
  const TracedProcess& process_;
  const Thread& master_;
  boost::unordered_flat_map<std::uint64_t, WaitInstance> worst_;
};

}  // namespace

BusiestRanks BusiestRanks::of(const Context& context, const Share& share) {
  BusiestRanks all;
  for_each_master(share, [&](const TracedProcess& process, PairwiseWaits pairwise) {
    Entry& entry = all.entries.emplace_back(Entry{0, process.rank});
    pairwise.for_each([&](const Candidate& wait) { entry.waiting += wait.wait; });
    for (const CollectiveWait& result : process.collective_waits)
      entry.waiting += result.cause.location.valid() ? Ticks{result.wait} : 0;
  });
  BusiestRanks busiest{std::clamp<std::size_t>(context.definitions.system.processes.size() / 4, 1, 3), {}};
  busiest.merge(all);
  return busiest;
}

void BusiestRanks::merge(const BusiestRanks& other) {
  std::vector<Entry> both = entries;
  both.insert(both.end(), other.entries.begin(), other.entries.end());
  entries.resize(std::min(both.size(), most));
  std::partial_sort_copy(both.begin(), both.end(), entries.begin(), entries.end());
}

WorstWaits WorstWaits::of(const Context& context, const Share& share, const BusiestRanks& busiest) {
  WorstWaits worst;
  for_each_master(share, [&](const TracedProcess& process, PairwiseWaits pairwise) {
    RankOffers rank(context, busiest, process);
    rank.add_pairwise(pairwise);
    rank.add_collectives();
    rank.append_to(worst.offers);
    if (worst.offers.size() > 16 * most_offers) worst.offers = thinned(std::move(worst.offers), most_offers);
  });
  return worst;
}

void WorstWaits::merge(const WorstWaits& other) {
  offers.insert(offers.end(), other.offers.begin(), other.offers.end());
  offers = thinned(std::move(offers), most_offers);
}

std::vector<WaitInstance> WorstWaits::chosen() const { return thinned(offers, Details::most_waits); }

}  // namespace scout::views
