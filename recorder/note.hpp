// How a rank tells `scout run` why it is not recorded. Its own output belongs to the program.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "recording.hpp"

namespace scout::recorder {

/// Writes one of the files that recording.hpp lists.
inline void leave_note(const char* file, const char* text) {
  const char* logs = std::getenv(recording::logs_variable);
  if (logs == nullptr) return;
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%s/%s", logs, file);
  const int descriptor = open(path.data(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) return;
  [[maybe_unused]] const auto written = write(descriptor, text, std::strlen(text));
  close(descriptor);
}

}  // namespace scout::recorder
