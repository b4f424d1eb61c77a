// OTF2 archives: finding one, and reading its definitions.
#pragma once

#include <filesystem>

#include "model/definitions.hpp"

namespace scout {

/// Whether this is an anchor, or a directory with a trace or the remains of one.
bool has_trace(const std::filesystem::path& experiment);

/// The anchor file of an experiment directory, or the file itself. Otherwise the error says what was found.
std::filesystem::path find_anchor(const std::filesystem::path& experiment);

Definitions read_definitions(const std::filesystem::path& anchor);

/// The file of a location's records.
std::filesystem::path event_file(const std::filesystem::path& anchor, const Stream& stream);

/// Changes if the trace is another one, or if any of its files is changed or removed. Workers can each take one of
/// several `parts`, and add up what they get.
std::uint64_t fingerprint(const std::filesystem::path& anchor, const Definitions& definitions, std::size_t part = 0,
                          std::size_t parts = 1);

}  // namespace scout
