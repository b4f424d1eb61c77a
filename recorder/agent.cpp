// Open MPI starts each rank through this program, on every node. It restores the variables that `scout run` sent along,
// and becomes the rank.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "recording.hpp"

namespace {

/// What the user set for the ranks with `mpiexec -x` stays.
void restore(const std::string& name, const std::string& value) {
  const char* present = std::getenv(name.c_str());
  if (present == nullptr) {
    setenv(name.c_str(), value.c_str(), 1);
  } else if (name == "LD_PRELOAD" && std::strstr(present, value.c_str()) == nullptr) {
    setenv(name.c_str(), (std::string(present) + ':' + value).c_str(), 1);
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("This program is a part of `scout run`.\n", stderr);
    return 2;
  }
  constexpr std::string_view prefix = scout::recording::forwarded_prefix;
  std::vector<std::string> forwarded;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with(prefix)) forwarded.emplace_back(*entry + prefix.size());
  }
  for (const std::string& entry : forwarded) {
    const std::size_t equals = entry.find('=');
    restore(entry.substr(0, equals), entry.substr(equals + 1));
  }
  if (const char* folders = std::getenv("OMPI_exec_path"); folders != nullptr && std::strchr(argv[1], '/') == nullptr) {
    std::istringstream list(folders);  // of `mpiexec --path`
    for (std::string folder; std::getline(list, folder, ':');) execv((folder + '/' + argv[1]).c_str(), argv + 1);
  }
  execvp(argv[1], argv + 1);
  // Unlike a shell, mpiexec also looks in the working directory.
  if (errno == ENOENT) execv(argv[1], argv + 1);
  std::fprintf(stderr, "scout: cannot run %s: %s\n", argv[1], std::strerror(errno));
  return 127;
}
