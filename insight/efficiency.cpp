#include "insight/run.hpp"

namespace scout::insight {
namespace {

Efficiency::Factors factors(double mean, double maximum, double window) {
  return {.parallel = mean / window, .load_balance = mean / maximum, .communication = maximum / window};
}

EfficiencyTimes estimate_times(const Run& run) {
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
  efficiency.is_estimate = run.summary.efficiency_times.window <= 0;
  const EfficiencyTimes& times = efficiency.times =
      efficiency.is_estimate ? estimate_times(run) : run.summary.efficiency_times;
  if (!(times.window > 0 && times.mean_useful > 0 && times.mean_outside_mpi > 0)) return std::nullopt;

  const auto& overall = efficiency.overall = factors(times.mean_useful, times.max_useful, times.window);
  const auto& mpi = efficiency.mpi = factors(times.mean_outside_mpi, times.max_outside_mpi, times.window);
  if (run.threads > run.ranks()) {
    efficiency.openmp = {overall.parallel / mpi.parallel, overall.load_balance / mpi.load_balance,
                         overall.communication / mpi.communication};
  }
  if (times.ideal_window > 0) {
    efficiency.serialisation = times.max_outside_mpi / times.ideal_window;
    efficiency.transfer = times.ideal_window / times.window;
  }
  return efficiency;
}

}  // namespace scout::insight
