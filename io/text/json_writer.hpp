// scout.json: the results of one run, for scripts. docs/formats.md has its schema.
#pragma once

#include <string>

#include "insight/findings.hpp"

namespace scout {

std::string result_json(const Dimensions& dimensions, const Summary& summary, const Assessment& assessment);

}  // namespace scout
