// The analysis as a whole: a trace in, a report out.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "scout/report.hpp"
#include "scout/summary.hpp"

namespace scout {

enum class TimeCorrection : std::uint8_t { when_needed, always, never };

/// Which process holds the graph of a sweep.
enum class SweepPlacement : std::uint8_t { automatic, gathered, spread };

struct Options {
  bool statistics = true;
  bool critical_path = true;
  bool root_causes = true;
  bool late_receiver = true;
  bool classic = false;  ///< whether to find and trace only the waits that Scalasca does
  TimeCorrection time_correction = TimeCorrection::when_needed;
  SweepPlacement sweep_placement = SweepPlacement::automatic;
  Focus focus = {};
  // These change the timeline alone, and no value.
  std::optional<RankRange> drawn_ranks = {};  ///< the ranks whose single calls it holds, if not all
  bool draws_functions = false;               ///< whether it holds every call of the program's own functions too
};

struct Analysis {
  std::shared_ptr<const Dimensions> dimensions;
  Values values;
  Summary summary;
};

/// Analyses an experiment directory or an OTF2 anchor file within this process, and writes nothing. With `threads` = 0
/// it uses all cores that the process may use. Throws `Error`.
Analysis analyze(const std::filesystem::path& experiment, const Options& options = {}, unsigned threads = 0);

}  // namespace scout
