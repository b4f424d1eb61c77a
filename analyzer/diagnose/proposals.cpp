// The remedies that take time out of calls, drop dependencies, or share work among threads.
#include <map>

#include "analyzer/diagnose/parts.hpp"
#include "insight/sums.hpp"
#include "patterns/waiting.hpp"

namespace scout {
namespace {

class Proposer {
 public:
  Proposer(const Evidence& evidence, Proposals& proposals) : evidence_(evidence), proposals_(proposals) {}

  /// Comes first: what is slow for want of a core has no other fault.
  void for_shared_cores() {
    const auto is_any = [](PathId) { return true; };
    Proposal proposal = gather(FindingKind::slow_ranks, threshold::overhead, Quantity::preempted, is_any);
    if (!is_promising(proposal)) return;
    std::vector<double> preempted(tree_.size());
    for (const PathId path : proposal.fault.paths) preempted[path] = evidence_.at(Quantity::preempted, path).sum();
    const std::vector<double> within = with_callees(preempted, tree_);
    // The time within a call is not known for each visit. So a call loses all of its own time, if that is much of it.
    // Two ranks that spin for each other on one core each have it for half of the time.
    std::vector<PathId>& paths = proposal.fault.paths;
    std::erase_if(paths, [&](PathId path) {
      return region_of(path).kind != RegionKind::parallel_region &&
             (region_of(path).region_class == RegionClass::openmp ||
              preempted[path] < evidence_.at(Quantity::activity, path).sum() / 3);
    });
    for (const auto& [quantity, barrier, delays] : evidence_.of(Quantity::team_delays)) {
      PathId region = barrier;
      while (tree_[region].parent.valid() && region_of(region).kind != RegionKind::parallel_region)
        region = tree_[region].parent;
      if (within[region] >= delays.sum() / 2) paths.push_back(barrier);
    }
    // A thread that yields waits for one that has no core.
    const Proposal yields =
        gather(FindingKind::slow_ranks, 0, Quantity::activity, [&](PathId path) { return is_yield(region_of(path)); });
    concatenate(paths, yields.fault.paths);
    proposal.estimate += yields.estimate;
    std::ranges::sort(paths);
    for (const PathId path : paths) is_preempted_[path] = true;
    add(std::move(proposal));
  }

  void for_mpi_calls() {
    const auto is_of = [&](Call kind) { return [this, kind](PathId path) { return call_at(path) == kind; }; };
    // Latencies add up along a chain of messages, beyond those of any one rank.
    Proposal small = gather(FindingKind::small_messages, threshold::overhead, Quantity::activity, is_of(Call::small));
    small.estimate *= 2;
    add(std::move(small));
    add(gather(FindingKind::communication, threshold::inherent, Quantity::activity, is_of(Call::large)));

    // Ranks may take turns at a file, so their times can add up.
    Proposal files = gather(FindingKind::file_io, threshold::overhead, Quantity::activity, is_of(Call::file));
    double all = 0;
    for (const PathId path : files.fault.paths) all += evidence_.at(Quantity::activity, path).sum();
    files.estimate = std::min(all, files.estimate + evidence_.waiting.mean());
    if (!files.fault.paths.empty()) files.fault.place = place_of_file_work(evidence_, files.fault.paths);
    // Folded calls in which no sample fell have no time, but they have bytes.
    const auto is_untimed = [&](PathId path) {
      return call_at(path) == Call::file && evidence_.at(Quantity::activity, path).count == 0;
    };
    concatenate(files.fault.paths, gather(FindingKind::file_io, 0, Quantity::calls, is_untimed).fault.paths);
    std::ranges::sort(files.fault.paths);
    add(std::move(files));
  }

  /// A run of polls lasts beyond its wait if the rank is asleep when the message comes.
  void for_polls() {
    const Proposal sleeps = gather(FindingKind::slow_polling, 0, Quantity::sleeping,
                                   [&](PathId path) { return is_between_polls(region_of(path)); });
    std::vector<bool> is_in_loop(tree_.size());
    for (const PathId path : sleeps.fault.paths) {
      if (tree_[path].parent.valid()) is_in_loop[tree_[path].parent] = true;
    }
    for (PathId path{0}; path < tree_.size(); ++path) {
      if (tree_[path].parent.valid() && is_in_loop[tree_[path].parent]) is_in_loop[path] = true;
    }
    Proposal polls = gather(FindingKind::slow_polling, threshold::overhead, Quantity::activity,
                            [&](PathId path) { return is_in_loop[path] && is_poll(region_of(path).kind); });
    polls.estimate = std::min(polls.estimate, sleeps.estimate);
    concatenate(polls.fault.paths, sleeps.fault.paths);
    std::ranges::sort(polls.fault.paths);
    add(std::move(polls));
  }

  void for_dependencies() {
    const auto any = [](PathId) { return true; };
    Proposal progress = gather(FindingKind::no_progress, threshold::blemish, Quantity::blocking_progress, any);
    progress.estimate = gather(FindingKind::no_progress, 0, Quantity::waiting_for_progress, any).estimate;
    if (is_promising(progress)) {
      const std::vector<Ticks> by_rank = evidence_.run.context.exchange.all_reduce(evidence_.blocking, concatenate);
      std::vector<bool> blocks;
      blocks.reserve(by_rank.size());
      for (const Ticks most = std::ranges::max(by_rank); const Ticks own : by_rank) blocks.push_back(own >= most / 4);
      progress.fault.ranks = rank_ranges(blocks);
      progress.fault.place = representative(progress.fault, Quantity::blocking_progress);
      add(std::move(progress));
    }
    add(gather(FindingKind::waiting, threshold::overhead, Quantity::waiting_for_locks, any));
  }

  void for_chain() {
    const auto waiting_at = [&](PathId path) { return evidence_.at(Quantity::waiting_in_turn, path).sum(); };
    const PathId worst =
        gather(FindingKind::serial_chain, 0, Quantity::waiting_in_turn, [](PathId) { return true; }).fault.place;
    if (!worst.valid()) return;
    Proposal chain = gather(FindingKind::serial_chain, threshold::variation, Quantity::waiting_in_turn,
                            [&](PathId path) { return waiting_at(path) >= waiting_at(worst) / 20; });
    // In a chain, even the busiest rank waits. Where it waits for many messages at once, they may be an exchange.
    chain.estimate = std::min(chain.estimate, static_cast<double>(evidence_.least_waiting));
    const bool may_be_mutual = region_of(worst).kind == RegionKind::multi_wait;
    chain.standing = may_be_mutual ? Proposal::Standing::last : Proposal::Standing::simplifying;
    add(std::move(chain));
  }

  /// A barrier is one line of the program, however many callers its function has.
  void for_barrier() {
    const auto time_at = [&](PathId path) {
      return std::pair(evidence_.at(Quantity::waiting_at_barriers, path).sum(),
                       evidence_.at(Quantity::activity, path).sum());
    };
    std::optional<Proposal> barrier = find_needless_barrier(evidence_);
    if (!barrier || !is_promising(*barrier)) {
      const std::vector<PathId> all = gather(FindingKind::needless_sync, 0, Quantity::calls, [&](PathId path) {
                                        return is_barrier(path);
                                      }).fault.paths;
      if (all.empty()) return;
      const PathId worst =
          std::ranges::max(all, {}, [&](PathId path) { return time_at(path).first + time_at(path).second; });
      const auto [waiting, activity] = time_at(worst);
      barrier = {{{FindingKind::needless_sync, worst}},
                 activity > waiting ? threshold::overhead : threshold::variation,
                 std::min(static_cast<double>(evidence_.least_waiting),
                          evidence_.at(Quantity::waiting_at_barriers, worst).largest()) +
                     evidence_.at(Quantity::activity, worst).largest(),
                 Proposal::Standing::simplifying};
    }
    const auto caller_of = [&](PathId path) {
      return tree_[path].parent.valid() ? tree_[tree_[path].parent].region : RegionId();
    };
    const auto is_same = [&](PathId path) {
      return is_barrier(path) && caller_of(path) == caller_of(barrier->fault.place);
    };
    barrier->fault.paths = gather(FindingKind::needless_sync, 0, Quantity::calls, is_same).fault.paths;
    add(std::move(*barrier));
  }

  void for_teams() {
    const auto is_steady = [&](PathId barrier) {
      const double net = evidence_.at(Quantity::net_lateness, barrier).largest();
      return net >= 0.75 * evidence_.at(Quantity::lateness, barrier).largest();
    };
    const Proposal steady = gather(FindingKind::late_threads, threshold::blemish, Quantity::lateness, is_steady);
    Proposal any =
        gather(FindingKind::late_threads, threshold::inherent, Quantity::lateness, [](PathId) { return true; });
    any.estimate = 0;
    for (const auto& entry : evidence_.of(Quantity::lateness)) any.estimate += entry.tally.sum() / evidence_.ranks;
    add(is_promising(steady) ? steady : any);

    Proposal overhead =
        gather(FindingKind::thread_overhead, threshold::overhead, Quantity::management, [](PathId) { return true; });
    const Proposal barriers = gather(FindingKind::thread_overhead, 0, Quantity::activity, [&](PathId path) {
      return is_team_barrier(region_of(path).kind) || evidence_.purposes[path].time == "omp_runtime";
    });
    concatenate(overhead.fault.paths, barriers.fault.paths);
    // A region's own barrier says no more than the region.
    const bool is_own = barriers.fault.place.valid() &&
                        region_of(barriers.fault.place).kind == RegionKind::implicit_barrier &&
                        tree_[barriers.fault.place].parent == overhead.fault.place;
    if (barriers.estimate > overhead.estimate && !is_own) overhead.fault.place = barriers.fault.place;
    const Proposal delays = gather(FindingKind::thread_overhead, 0, Quantity::team_delays, [](PathId) { return true; });
    overhead.estimate = std::max(overhead.estimate + barriers.estimate, delays.estimate);
    add(std::move(overhead));
  }

  /// The largest piece of serial code: a function that starts no threads, with all that it calls.
  void for_serial_code() {
    const std::span<const Evidence::Entry> savings = evidence_.of(Quantity::serial_saving);
    if (savings.empty()) return;
    std::vector<RegionId> pieces;
    for (const auto [parent, region] : tree_) {
      const bool is_inside = parent.valid() && !evidence_.synchronises[parent] && tree_[parent].parent.valid();
      pieces.push_back(is_inside ? pieces[parent] : region);
    }
    std::map<RegionId, double> by_piece;
    for (const Evidence::Entry& entry : savings) by_piece[pieces[entry.path]] += entry.tally.largest();
    const RegionId piece = std::ranges::max_element(by_piece, {}, [](const auto& each) { return each.second; })->first;
    Proposal proposal = gather(FindingKind::serial_code, threshold::blemish, Quantity::serial_saving,
                               [&](PathId path) { return pieces[path] == piece && call_at(path) != Call::file; });
    proposal.fault.place = representative(proposal.fault, Quantity::serial_saving);
    add(std::move(proposal));
  }

 private:
  enum class Call : std::uint8_t { other, small, large, file };

  [[nodiscard]] const Region& region_of(PathId path) const { return evidence_.region_of(path); }

  [[nodiscard]] bool is_barrier(PathId path) const { return evidence_.purposes[path].time == "mpi_sync_collective"; }

  [[nodiscard]] Call call_at(PathId path) const {
    constexpr double small_bytes = 4096;
    constexpr double long_latency = 200e-6;  // seconds; a call that takes longer has other troubles than its number
    const Purpose& purpose = evidence_.purposes[path];
    if (is_preempted_[path]) return Call::other;
    if (purpose.category != Category::mpi) return purpose.category == Category::file_io ? Call::file : Call::other;
    // A run of polls holds the short work between them too, which no network takes away.
    if (is_poll(region_of(path).kind) || is_barrier(path)) return Call::other;
    const auto sum = [&](Quantity quantity) { return evidence_.at(quantity, path).sum(); };
    const double count = std::max(sum(Quantity::calls), sum(Quantity::messages));
    const double receivers = sum(Quantity::exchanges) > count / 2 ? evidence_.ranks : 1;
    const bool has_much_data = sum(Quantity::bytes) >= small_bytes * count * receivers;
    const double seconds = sum(Quantity::activity) / evidence_.run.context.definitions.ticks_per_second;
    return has_much_data || seconds > long_latency * count ? Call::large : Call::small;
  }

  /// A remedy of the chosen call paths, among those that have some quantity. Its place has most of that.
  [[nodiscard]] Proposal gather(FindingKind kind, double least, Quantity quantity, auto is_chosen) const {
    Proposal proposal{{{kind}}, least};
    double most = 0;
    for (const Evidence::Entry& entry : evidence_.of(quantity)) {
      if (!is_chosen(entry.path)) continue;
      proposal.fault.paths.push_back(entry.path);
      proposal.estimate += entry.tally.largest();
      if (entry.tally.sum() > most) proposal.fault.place = entry.path;
      most = std::max(most, entry.tally.sum());
    }
    return proposal;
  }

  [[nodiscard]] PathId representative(const Fault& fault, Quantity quantity) const {
    std::vector<double> weights(tree_.size());
    for (const PathId path : fault.paths) weights[path] = evidence_.at(quantity, path).sum();
    return fault.paths.empty() ? PathId() : evidence_.representative(std::move(weights));
  }

  [[nodiscard]] bool is_promising(const Proposal& proposal) const {
    return proposal.is_promising(evidence_.run.window());
  }

  void add(Proposal proposal) {
    if (proposal.fault.place.valid() && is_promising(proposal)) proposals_.push_back(std::move(proposal));
  }

  const Evidence& evidence_;
  Proposals& proposals_;
  const CallTree& tree_ = evidence_.run.trace.paths->tree;
  std::vector<bool> is_preempted_ = std::vector<bool>(tree_.size());
};

}  // namespace

void propose_others(const Evidence& evidence, Proposals& proposals) {
  Proposer proposer(evidence, proposals);
  proposer.for_shared_cores();
  proposer.for_mpi_calls();
  proposer.for_polls();
  proposer.for_dependencies();
  proposer.for_chain();
  proposer.for_barrier();
  proposer.for_teams();
  proposer.for_serial_code();
}

}  // namespace scout
