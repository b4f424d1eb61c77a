// What an archive says about itself, and what `scout run` adds about the run: docs/traces.md lists the keys.
#pragma once

#include <filesystem>

#include "model/definitions.hpp"

namespace scout::otf2 {

/// Sets the id of the trace and its program, and notes the defects of the run as a whole.
void read_properties(const std::filesystem::path& anchor, Definitions& definitions);

}  // namespace scout::otf2
