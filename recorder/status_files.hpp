// How a rank tells `scout run` what is not in its logs. Its own output belongs to the program.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

#include "recording.hpp"

namespace scout::recorder {

/// Set by the first call, since a signal handler may not read the environment.
inline const char* logs_path() {
  static const char* logs = nullptr;
  if (const char* variable = logs == nullptr ? std::getenv(recording::logs_variable) : nullptr) logs = strdup(variable);
  return logs;
}

inline std::array<char, PATH_MAX> status_path(const char* file) {
  std::array<char, PATH_MAX> path{};
  if (logs_path() != nullptr) std::snprintf(path.data(), path.size(), "%s/%s", logs_path(), file);
  return path;
}

/// Writes one of the files that recording.hpp lists. Returns whether it could be created.
inline bool write_status(const char* file, std::string_view text) {
  const int descriptor = open(status_path(file).data(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) return false;
  [[maybe_unused]] const auto written = write(descriptor, text.data(), text.size());
  close(descriptor);
  return true;
}

/// As much as fits of a file that the kernel makes up.
inline std::string_view read_file(const char* path, std::span<char> room) {
  const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {};
  const auto length = read(descriptor, room.data(), room.size());
  close(descriptor);
  return {room.data(), length > 0 ? static_cast<std::size_t>(length) : 0};
}

/// The words of this process's command line, each ended by a zero.
inline std::string_view read_command_line(std::span<char> room) { return read_file("/proc/self/cmdline", room); }

}  // namespace scout::recorder
