// What `diff`, `baseline` and `check` mean by a run.
#pragma once

#include "io/examine.hpp"
#include "io/text/formats.hpp"

namespace scout::cli {

/// A report, or an experiment. One that has no report of its trace as it is now and with that focus is analysed, and
/// nothing is written there. A report has the focus that it has.
Measurement load_measurement(const std::filesystem::path& run, const MetricFilter& wanted = {},
                             const Focus& focus = {});
/// With the focus of the command line. If that has none, a report may have any.
Measurement load_as_asked(const std::filesystem::path& run, const MetricFilter& wanted, const Focus& focus);

}  // namespace scout::cli
