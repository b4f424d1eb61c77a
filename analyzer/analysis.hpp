// The analysis, as each worker sees it.
#pragma once

#include "analyzer/comm/exchange.hpp"
#include "analyzer/progress.hpp"
#include "model/views.hpp"
#include "scout/results.hpp"

namespace scout {

class Hdf5Export;

/// The values are those of one worker's locations. Only the first worker has the summary and the views.
struct LocalAnalysis : Analysis {
  Views views = {};
  LocationId first_location{0};
  std::size_t location_count = 0;
  Ticks replay_error = 0;  ///< of the replay with no change, which must give the recorded times
};

/// All workers call it together.
LocalAnalysis analyze(Exchange& exchange, const std::filesystem::path& anchor, const Options& options,
                      Progress& progress, Hdf5Export* hdf5 = nullptr);

/// All workers call it together, and all learn whether the result is partial. The first gets the rest.
WrittenResults write_results(Exchange& exchange, const std::filesystem::path& experiment, const Options& options,
                             const OutputOptions& output, Progress& progress);

/// Runs `analyze` on the threads of this process, and joins their parts.
LocalAnalysis analyze_on_threads(const std::filesystem::path& experiment, const Options& options, unsigned threads);

}  // namespace scout
