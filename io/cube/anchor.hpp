#pragma once

#include <string>

#include "scout/report.hpp"

namespace scout::cube {

/// The member `anchor.xml`, which holds all definitions of a report.
std::string anchor_xml(const Dimensions& dimensions);

}  // namespace scout::cube
