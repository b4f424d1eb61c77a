// What `diff`, `baseline` and `check` mean by a run.
#pragma once

#include "io/examine.hpp"
#include "io/text/formats.hpp"

namespace scout::cli {

/// A report, or an experiment. One that has no report of its trace as it is now is analysed, and nothing is written
/// there.
Measurement load_measurement(const std::filesystem::path& run, const MetricFilter& wanted = {});

}  // namespace scout::cli
