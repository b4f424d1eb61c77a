#include "scout/version.hpp"

namespace scout {

std::string_view version() { return SCOUT_VERSION; }

}  // namespace scout
