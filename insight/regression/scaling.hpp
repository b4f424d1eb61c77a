// The scaling table of the POP centre of excellence.
#pragma once

#include "insight/regression/loads.hpp"

namespace scout {

/// Whether more ranks share the same problem, or each brings its own.
enum class Scaling : std::uint8_t { strong, weak };

/// By how much a time of `from` would change if it scaled ideally to the size of `to`.
double ideal_factor(const RunFigures& from, const RunFigures& to, Scaling scaling);

struct Scalability {
  double speedup = 1;
  double computation = 1;  ///< the computation of the reference, over that of this run
  double global = 0;       ///< parallel efficiency × computation
};

/// None if either run has no efficiency.
std::optional<Scalability> scalability_of(const RunFigures& run, const RunFigures& reference, Scaling scaling);

/// A factor of the global efficiency, in two runs.
struct ScalingLimit {
  std::string_view name;   ///< for scripts, such as "load_balance"
  std::string_view title;  ///< for people
  double before = 0;
  double after = 0;
};

/// The factor that loses the largest share of its value, if any loses 2%.
std::optional<ScalingLimit> limit_of(const RunFigures& run, const RunFigures& reference, Scaling scaling);

}  // namespace scout
