// How much of the gain that one run's findings predicted a later run has realised.
#pragma once

#include "insight/regression/loads.hpp"

namespace scout {

/// A finding by the names on its screen, since the ids of call paths differ between runs.
struct NamedFinding {
  FindingKind kind{};
  std::string title;
  std::vector<std::string> call_path;  ///< of its function, which may be a sampled one
  std::vector<std::string> gap;        ///< where the samples of that function fell; else empty
  bool needs_caller = false;           ///< to tell it from others of the same function
  bool is_minor = false;
  double seconds = 0;  ///< what is lost
  std::optional<Gain> gain;
};

struct RunFindings {
  std::size_t ranks = 0;
  std::size_t threads = 0;
  double run_time = 0;  ///< between MPI's start and its end, as for gains
  bool has_hidden_waits = false;
  std::vector<NamedFinding> findings;  ///< as on the screen, and then the minor ones
};

/// From all metrics of a report. None for a partial run or one without root causes, where a finding can be missing
/// although its fault is not.
std::optional<RunFindings> findings_of(const Measurement& run);

bool has_prediction(const RunFindings& run);

enum class Fate : std::uint8_t { gone, smaller, remains, appeared };

struct FindingChange {
  Fate fate{};
  std::size_t number = 0;         ///< on the screen of the earlier run; if it is new, on that of the later one
  NamedFinding finding;           ///< from the same run
  std::optional<Gain> remaining;  ///< what the later run predicts for an earlier finding
};

struct Realisation {
  /// None if nothing was predicted for the findings that are gone or smaller.
  [[nodiscard]] std::optional<double> share() const {
    return predicted > 0 ? std::optional(gained / predicted) : std::nullopt;
  }

  std::vector<FindingChange> findings;  ///< the earlier ones, and then the new ones
  double gained = 0;                    ///< by how much the later run is shorter; may be negative
  double predicted = 0;                 ///< for fixing all that are gone or smaller
  bool is_bound = false;                ///< whether that is the most they could gain
  bool is_estimate = false;             ///< whether no replay had just their changes
};

/// None without a prediction, and if the runs differ in size or in the waits that they count.
std::optional<Realisation> realisation_of(const RunFindings& before, const RunFindings& after);

}  // namespace scout
