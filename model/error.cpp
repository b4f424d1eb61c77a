#include "scout/error.hpp"

#include <cerrno>
#include <system_error>

namespace scout {

void throw_system_error(std::string_view what) {
  const std::string reason = std::generic_category().message(errno);
  throw Error(std::string(what) + ": " + reason);
}

}  // namespace scout
