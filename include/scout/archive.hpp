// OTF2 archives: finding one, and reading its definitions.
#pragma once

#include <filesystem>

#include "scout/definitions.hpp"

namespace scout {

/// The anchor file of an experiment directory, or the file itself. Otherwise the error says what was found.
std::filesystem::path find_anchor(const std::filesystem::path& experiment);

Definitions read_definitions(const std::filesystem::path& anchor);

/// The file of a location's records.
std::filesystem::path event_file(const std::filesystem::path& anchor, const Stream& stream);

}  // namespace scout
