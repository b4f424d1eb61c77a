// Works from a report that exists already.
#pragma once

#include "insight/regression/loads.hpp"
#include "scout/cube_reader.hpp"

namespace scout {

/// A report in the form of an analysis, with the samples beside it. `verb` names the purpose in an error.
Measurement read_measurement(const std::filesystem::path& file, const MetricFilter& wanted,
                             std::string_view verb = "use");
/// The report beside an anchor, if it was made from the trace as that is now.
std::optional<Measurement> stored_measurement(const std::filesystem::path& anchor, const MetricFilter& wanted);

struct Examination {
  std::filesystem::path directory;
  std::vector<std::string> files;
  std::vector<std::string> kept;  ///< why each of the other files was not written
  std::string findings;           ///< as the terminal shows them
  bool is_partial = false;
};

/// Writes trace.cubex, scout.json and scout.html: into `output`, or beside the report if that is empty.
Examination examine(const std::filesystem::path& file, const std::filesystem::path& output,
                    std::optional<std::size_t> functions = {});

}  // namespace scout
