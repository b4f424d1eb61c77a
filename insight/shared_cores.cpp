// Says why threads had no core, going by where each was allowed to run.
#include <fmt/core.h>

#include <map>
#include <set>

#include "insight/candidates.hpp"
#include "insight/names.hpp"
#include "model/binding.hpp"

namespace scout::insight {
namespace {

/// The threads of a node that may run only on some of its CPUs.
struct Crowd {
  [[nodiscard]] double density() const {
    return static_cast<double>(threads) / static_cast<double>(std::max<std::size_t>(cores, 1));
  }

  std::string cpus;
  std::size_t cores = 0;
  bool has_whole_node = false;
  std::size_t threads = 0;
  std::set<Rank> ranks = {};
};

/// The densest that a thread of the rank is in.
Crowd crowd_around(const System& system, Rank rank) {
  const Process& process = system.processes[rank];
  std::vector<std::pair<Rank, Binding>> on_node;
  std::map<std::string, Binding> own;
  for (const Location& location : system.locations) {
    if (location.cpus.empty() || system.processes[location.rank].node != process.node) continue;
    on_node.emplace_back(location.rank, Binding(location));
    if (location.rank == rank) own.emplace(location.cpus, location);
  }
  Crowd densest;
  for (const auto& [text, binding] : own) {
    Crowd crowd{binding.list, binding.cpus.count(), binding.cpus.count() == binding.cpus_of_node};
    for (const auto& [other_rank, other] : on_node) {
      if ((other.cpus & ~binding.cpus).any()) continue;
      ++crowd.threads;
      crowd.ranks.insert(other_rank);
    }
    if (crowd.density() > densest.density()) densest = crowd;
  }
  return densest;
}

/// To pass the output on takes a launcher and its reader a few times as long as it takes the ranks to write it.
bool may_be_for_output(double preempted, const Accounting& run) {
  double writing = 0;
  for (PathId path{0}; path < run.activity.size(); ++path) {
    const std::string& name = run.dimensions.region_of(path).name;
    if (name.ends_with(" @stdout") || name.ends_with(" @stderr")) writing += run.activity[path];
  }
  return writing > preempted / 10;
}

std::string advice_for(const Crowd& crowd, bool has_posix_threads) {
  const std::size_t ranks = crowd.ranks.size();
  const std::size_t fitting = std::max<std::size_t>(1, crowd.cores / ranks);
  if (crowd.has_whole_node && crowd.threads == ranks)
    return fmt::format(
        "Start at most {} on a node: `mpiexec -np`, without `--oversubscribe`, or `srun --ntasks-per-node`.",
        format_count(crowd.cores, "rank"));
  if (crowd.has_whole_node && has_posix_threads)
    return "Start no more threads than there are cores. A library has a setting for its own, such as "
           "OPENBLAS_NUM_THREADS=1 or MKL_NUM_THREADS=1.";
  if (crowd.has_whole_node)
    return fmt::format("Start no more threads than there are cores: OMP_NUM_THREADS={}.", fitting);
  if (crowd.threads == ranks)
    return "Give each rank a core of its own: `mpiexec --bind-to core`, with no `--cpu-set` or `taskset`, or `srun "
           "--cpu-bind=cores`.";
  return fmt::format(
      "Give each thread a core: `mpiexec --bind-to none`, Open MPI's `--map-by slot:PE={0}`, or `srun "
      "--cpus-per-task={0}`. "
      "Check OMP_PLACES too. If the job has no more cores, set OMP_NUM_THREADS={1}.",
      (crowd.threads + ranks - 1) / ranks, fitting);
}

}  // namespace

void word_shared_cores(Finding& finding, const Accounting& run) {
  const Rank rank = finding.cause.ranks.empty() ? Rank{0} : finding.cause.ranks.front().first;
  const Crowd crowd = crowd_around(run.dimensions.system, rank);
  const std::string ranks = format_ranks(run.dimensions, finding.cause);
  const std::string cores = crowd.cores == 1 ? "one core" : format_count(crowd.cores, "core");
  finding.detail =
      fmt::format("For {} in all, a thread could have run but had no core.", format_seconds(finding.seconds));
  if (crowd.density() <= 1) {
    finding.title = fmt::format("Something else takes the cores of {}", ranks);
    finding.detail += " The binding leaves a core for each thread that was recorded.";
    finding.advice =
        "Look for other programs on the node, or for a limit on its CPU time. If there are none, bind the ranks: "
        "`mpiexec --bind-to core`, or `srun --cpu-bind=cores`.";
    if (may_be_for_output(finding.seconds, run)) {
      finding.detail += " But the run prints much, and the launcher needs a core to pass that on.";
      finding.advice =
          "Print less, or let the ranks write to a file. If that does not help, look for other programs "
          "on the node.";
    }
  } else {
    const bool has_threads = crowd.threads > crowd.ranks.size();
    finding.title = crowd.ranks.size() == 1
                        ? fmt::format("The {} threads of rank {} share {}", crowd.threads, rank.index(), cores)
                        : fmt::format("{} ranks{} share {}", crowd.ranks.size(),
                                      has_threads ? fmt::format(" with {} threads", crowd.threads) : "", cores);
    finding.detail += crowd.has_whole_node
                          ? " The node has no more."
                          : fmt::format(" They may run only on CPU{} {}.", crowd.cores == 1 ? "" : "s", crowd.cpus);
    const PathId other = has_threads ? hottest_of_posix_threads(run) : PathId();
    if (other.valid()) {
      finding.detail +=
          fmt::format(" Threads outside OpenMP run mostly {}.", quoted_name(run.dimensions.region_of(other).name));
    }
    finding.advice = advice_for(crowd, other.valid());
  }
  if (!finding.gain) return;
  finding.gain->condition = threads_per_cpu(run.dimensions.system) > 1
                                ? "the work ran on no more threads than there are cores"
                                : "each thread had a core of its own";
}

}  // namespace scout::insight
