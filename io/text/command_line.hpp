// A command as reports show it. They are passed around and committed, so it must hold no secret.
#pragma once

#include <span>
#include <string>

namespace scout {

/// One line, quoted as for a shell, with `***` for what may be secret. `environment` has entries "NAME=value".
/// docs/regression.md has the rules.
std::string public_command_line(std::span<const std::string> words, std::span<const std::string> environment);

}  // namespace scout
