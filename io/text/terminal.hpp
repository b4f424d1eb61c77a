// The one screen that ends a command.
#pragma once

#include <string>

#include "insight/findings.hpp"

namespace scout {

/// Plain text in lines of at most 100 columns, unless a name is longer.
std::string terminal_screen(const Dimensions& dimensions, const Summary& summary, const Assessment& assessment);

}  // namespace scout
