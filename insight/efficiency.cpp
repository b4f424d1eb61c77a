#include "insight/run.hpp"

namespace scout::insight {
namespace {

Efficiency::Factors factors(double mean, double maximum, double window) {
  return {.parallel = mean / window, .load_balance = mean / maximum, .communication = maximum / window};
}

EfficiencyTimes estimate_usage(const Run& run) {
  const Digest& digest = run.digest;
  return {.window = digest.longest_master,
          .mean_useful = digest.sum_useful / run.threads,
          .max_useful = digest.max_useful,
          .mean_outside_mpi = digest.sum_outside_mpi / run.ranks(),
          .max_outside_mpi = digest.max_outside_mpi};
}

}  // namespace

std::optional<Efficiency> efficiency_of(const Run& run) {
  Efficiency efficiency;
  efficiency.is_estimate = run.summary.usage.window <= 0;
  const EfficiencyTimes& usage = efficiency.usage = efficiency.is_estimate ? estimate_usage(run) : run.summary.usage;
  if (!(usage.window > 0 && usage.mean_useful > 0 && usage.mean_outside_mpi > 0)) return std::nullopt;

  const auto& overall = efficiency.overall = factors(usage.mean_useful, usage.max_useful, usage.window);
  const auto& mpi = efficiency.mpi = factors(usage.mean_outside_mpi, usage.max_outside_mpi, usage.window);
  if (run.threads > run.ranks()) {
    efficiency.openmp = {overall.parallel / mpi.parallel, overall.load_balance / mpi.load_balance,
                         overall.communication / mpi.communication};
  }
  if (usage.ideal_window > 0) {
    efficiency.serialisation = usage.max_outside_mpi / usage.ideal_window;
    efficiency.transfer = usage.ideal_window / usage.window;
  }
  return efficiency;
}

}  // namespace scout::insight
