// Writes a timeline in the Trace Event format, which Perfetto's viewer opens.
#pragma once

#include <filesystem>

#include "model/views.hpp"
#include "scout/report.hpp"

namespace scout {

/// The views must have a bar for every call of their ranks. Returns how many slices it has written.
std::uint64_t write_trace_events(const std::filesystem::path& file, const Dimensions& dimensions, const Views& views);

}  // namespace scout
