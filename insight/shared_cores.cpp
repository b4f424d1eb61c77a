// Says why threads had no core, going by where each was allowed to run.
#include <fmt/core.h>

#include <boost/dynamic_bitset.hpp>
#include <map>
#include <set>
#include <sstream>

#include "insight/candidates.hpp"

namespace scout::insight {
namespace {

using Cpus = boost::dynamic_bitset<>;

Cpus parse_cpus(const std::string& list) {
  Cpus cpus(1 << 13);
  std::istringstream text(list);
  for (std::size_t first = 0; text >> first; text.ignore()) {
    std::size_t last = first;
    if (text.peek() == '-') text.ignore() >> last;
    if (first <= last && last < cpus.size()) cpus.set(first, last - first + 1, true);
  }
  return cpus;
}

/// The threads of a node that may run only on some of its CPUs.
struct Crowd {
  [[nodiscard]] double density() const {
    return static_cast<double>(threads) / static_cast<double>(std::max<std::size_t>(cores, 1));
  }

  std::string cpus;
  std::size_t cores = 0;
  std::size_t threads = 0;
  std::set<Rank> ranks = {};
};

/// The densest that a thread of the rank is in.
Crowd crowd_around(const System& system, Rank rank) {
  const Process& process = system.processes[rank];
  std::map<std::string, Crowd> crowds;
  for (const Location& own : std::span(system.locations).subspan(process.first_location, process.location_count)) {
    if (!own.cpus.empty()) crowds.try_emplace(own.cpus, Crowd{own.cpus, parse_cpus(own.cpus).count()});
  }
  Crowd densest;
  for (auto& [list, crowd] : crowds) {
    const Cpus cpus = parse_cpus(list);
    for (const Location& other : system.locations) {
      if (system.processes[other.rank].node != process.node || other.cpus.empty()) continue;
      if (!parse_cpus(other.cpus).is_subset_of(cpus)) continue;
      ++crowd.threads;
      crowd.ranks.insert(other.rank);
    }
    if (crowd.density() > densest.density()) densest = crowd;
  }
  return densest;
}

}  // namespace

void word_shared_cores(Finding& finding, const Accounting& run) {
  const Rank rank = finding.cause.ranks.empty() ? Rank{0} : finding.cause.ranks.front().first;
  const Crowd crowd = crowd_around(run.dimensions.system, rank);
  const std::string ranks = format_ranks(run.dimensions, finding.cause);
  const std::string cores = crowd.cores == 1 ? "one core" : format_count(crowd.cores, "core");
  const std::string cpus = fmt::format("CPU{} {}", crowd.cores == 1 ? "" : "s", crowd.cpus);
  finding.detail =
      fmt::format("For {} in all, a thread could have run but had no core.", format_seconds(finding.seconds));
  if (crowd.density() <= 1) {
    finding.title = fmt::format("Something else takes the cores of {}", ranks);
    finding.detail += " The binding leaves a core for each thread that was recorded.";
    finding.advice =
        "Look for other programs on the node, or for a limit on its CPU time. If there are none, bind the ranks: "
        "`mpiexec --bind-to core`, or `srun --cpu-bind=cores`.";
  } else if (crowd.ranks.size() == 1) {
    finding.title = fmt::format("The {} threads of rank {} share {}", crowd.threads, rank.index(), cores);
    finding.detail += fmt::format(" They may run only on {}.", cpus);
    finding.advice = fmt::format(
        "Give the rank a core for each thread: `mpiexec --bind-to none`, Open MPI's `--map-by slot:PE={0}`, or `srun "
        "--cpus-per-task={0}`. Check OMP_PLACES too. If there are no more cores, set OMP_NUM_THREADS={1}.",
        crowd.threads, crowd.cores);
  } else {
    const bool has_threads = crowd.threads > crowd.ranks.size();
    finding.title = fmt::format("{} ranks{} share {}", crowd.ranks.size(),
                                has_threads ? fmt::format(" with {} threads", crowd.threads) : "", cores);
    finding.detail += fmt::format(" On the node of rank {}, they may run only on {}.", rank.index(), cpus);
    finding.advice = fmt::format(
        "Start no more {} than there are cores{}, and give each rank its own: `mpiexec --bind-to core`, or `srun "
        "--cpu-bind=cores`.",
        has_threads ? "threads" : "ranks", has_threads ? " (OMP_NUM_THREADS, and the like for libraries)" : "");
  }
  if (finding.gain) finding.gain->condition = "each thread had a core of its own";
}

}  // namespace scout::insight
