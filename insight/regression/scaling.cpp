#include "insight/regression/scaling.hpp"

namespace scout {

double ideal_factor(const RunFigures& from, const RunFigures& to, Scaling scaling) {
  return scaling == Scaling::weak ? 1 : static_cast<double>(from.threads) / static_cast<double>(to.threads);
}

std::optional<Scalability> scalability_of(const RunFigures& run, const RunFigures& reference, Scaling scaling) {
  if (!run.efficiency || !reference.efficiency) return std::nullopt;
  const double ideal = ideal_factor(reference, run, scaling);
  const double computation = ideal * reference.efficiency->times.mean_useful / run.efficiency->times.mean_useful;
  const double work = ideal * static_cast<double>(run.threads) / static_cast<double>(reference.threads);
  return Scalability{.speedup = work * reference.efficiency->times.window / run.efficiency->times.window,
                     .computation = computation,
                     .global = computation * run.efficiency->overall.parallel};
}

std::optional<ScalingLimit> limit_of(const RunFigures& run, const RunFigures& reference, Scaling scaling) {
  const std::optional<Scalability> scalability = scalability_of(run, reference, scaling);
  if (!scalability || !run.efficiency || !reference.efficiency) return std::nullopt;
  const Efficiency& before = *reference.efficiency;
  const Efficiency& after = *run.efficiency;
  std::vector<ScalingLimit> factors{
      {"computation", "computation scalability", 1, scalability->computation},
      {"load_balance", "load balance", before.overall.load_balance, after.overall.load_balance}};
  if (before.serialisation && before.transfer && after.serialisation && after.transfer) {
    const auto of_threads = [](const Efficiency& of) { return of.openmp ? of.openmp->communication : 1; };
    factors.push_back({"serialisation", "serialisation", *before.serialisation, *after.serialisation});
    factors.push_back({"transfer", "transfer", *before.transfer, *after.transfer});
    factors.push_back(
        {"openmp_communication", "OpenMP's part of communication", of_threads(before), of_threads(after)});
  } else {
    factors.push_back({"communication", "communication", before.overall.communication, after.overall.communication});
  }
  const ScalingLimit worst =
      std::ranges::min(factors, {}, [](const ScalingLimit& factor) { return factor.after / factor.before; });
  return worst.after <= 0.98 * worst.before ? std::optional(worst) : std::nullopt;
}

}  // namespace scout
