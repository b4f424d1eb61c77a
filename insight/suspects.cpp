#include "insight/suspects.hpp"

#include <algorithm>
#include <unordered_map>

namespace scout::insight {
namespace {

constexpr std::size_t most_suspects = 8;
constexpr double negligible = 0.001;  // of the working time
constexpr double stands_alone = 0.03;

class Lineup {
 public:
  explicit Lineup(const Run& run) : run_(run) {}

  /// All call paths of a function are one suspect, except for one that has most of a large loss.
  void add(FindingKind kind, const std::vector<Metric>& costs, auto loss_of) {
    const CallTree& tree = run_.dimensions.tree;
    std::vector<double> by_region(run_.dimensions.regions.size());
    for (PathId path{0}; path < tree.size(); ++path) by_region[tree[path].region] += loss_of(path);

    std::unordered_map<RegionId, std::size_t> pools;
    for (PathId path{0}; path < tree.size(); ++path) {
      const double loss = loss_of(path);
      if (!(loss > 0) || run_.purposes[path].category == Category::startup) continue;
      std::size_t place = suspects_.size();
      if (loss < stands_alone * run_.working_time || loss < by_region[tree[path].region] * 2 / 3) {
        place = pools.emplace(tree[path].region, place).first->second;
      }
      if (place == suspects_.size()) suspects_.push_back({kind, {}, 0, costs});
      Suspect& suspect = suspects_[place];
      suspect.seconds += loss;
      suspect.paths.push_back(path);
      if (loss > loss_of(suspect.paths.front())) std::swap(suspect.paths.front(), suspect.paths.back());
    }
    keep_the_worst();
  }

  void add_metrics(FindingKind kind, std::vector<Metric> costs) {
    std::erase_if(costs, [&](Metric metric) { return run_.sums(metric).empty(); });
    if (costs.empty()) return;
    std::vector<double> losses(run_.busy.size());
    for (const Metric metric : costs) {
      for (const auto [path, seconds] : run_.sums(metric)) losses[path] += seconds;
    }
    add(kind, costs, [&](PathId path) { return losses[path]; });
  }

  void add_activity(FindingKind kind, Category activity) {
    add(kind, {}, [&](PathId path) { return run_.purposes[path].category == activity ? run_.busy[path] : 0; });
  }

  std::vector<Suspect> take() { return std::move(suspects_); }

 private:
  void keep_the_worst() {
    std::erase_if(suspects_, [&](const Suspect& suspect) { return suspect.seconds < negligible * run_.working_time; });
    std::ranges::stable_sort(suspects_, std::greater(), &Suspect::seconds);
    suspects_.resize(std::min(suspects_.size(), most_suspects));
  }

  const Run& run_;
  std::vector<Suspect> suspects_;
};

void add_root_causes(Lineup& lineup) {
  // Waiting among threads that comes through other waits has started on another rank, as a rule.
  std::vector<Metric> across_ranks;
  for (const Pattern& kind : traced_patterns()) {
    if (kind.id != WaitKind::omp_barrier && kind.id != WaitKind::omp_idle)
      across_ranks.push_back(kind.delays.short_term);
    across_ranks.push_back(kind.delays.long_term());
  }
  lineup.add_metrics(FindingKind::late_ranks, across_ranks);
  lineup.add_metrics(FindingKind::late_threads, {Metric::delay_ompbarrier});
  lineup.add_metrics(FindingKind::serial_code, {Metric::delay_ompidle});
}

void add_estimates(Lineup& lineup, const Run& run) {
  const std::vector<Digest::PathTime>& times = run.digest.times;
  const auto computes = [&](PathId path) { return run.purposes[path].category == Category::computation; };
  // Uneven work that is made up for elsewhere costs nothing, so it cannot cost more than all the waiting.
  const double at_most = run.has_waits ? run.waiting : run.lost_time;
  lineup.add(FindingKind::imbalance, {}, [&](PathId path) {
    const double peers = times[path].is_threaded ? run.threads : run.ranks();
    return computes(path) ? std::min(times[path].maximum * peers - times[path].sum, at_most) : 0;
  });
  if (!run.has_idle_threads) return;
  lineup.add(FindingKind::serial_code, {}, [&](PathId path) {
    return computes(path) && !times[path].is_threaded ? times[path].sum * (run.threads / run.ranks() - 1) : 0;
  });
}

}  // namespace

std::vector<Suspect> find_suspects(const Run& run) {
  if (!(run.working_time > 0)) return {};
  Lineup lineup(run);
  if (run.has_causes) {
    add_root_causes(lineup);
  } else {
    add_estimates(lineup, run);
  }
  for (const Pattern& waiting : waiting_patterns()) {
    if (!run.explains(waiting)) lineup.add_metrics(FindingKind::waiting, {waiting.metric.id});
  }
  lineup.add_activity(FindingKind::communication, Category::mpi);
  lineup.add_activity(FindingKind::file_io, Category::file_io);
  lineup.add_activity(FindingKind::thread_overhead, Category::threads);
  lineup.add_metrics(FindingKind::thread_overhead, {Metric::omp_management});
  return lineup.take();
}

}  // namespace scout::insight
