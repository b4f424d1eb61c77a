#include "cli/launcher_watch.hpp"

#include <fmt/core.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>
#include <string>
#include <vector>

#include "recorder/recording.hpp"

namespace scout::cli {
namespace {

/// For a launcher to clean up after its last rank.
constexpr std::chrono::seconds patience{5};

struct LivingProcess {
  pid_t pid = 0;
  pid_t parent = 0;
  std::string name;  ///< without a suffix, such as that of mpiexec.hydra
};

std::vector<LivingProcess> living_processes() {
  std::vector<LivingProcess> processes;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    if (!recording::is_number(entry.path().filename().string())) continue;
    std::string line;  // PID (NAME) STATE PARENT ...
    std::getline(std::ifstream(entry.path() / "stat"), line);
    const std::size_t name = line.find('(') + 1;
    const std::size_t name_end = line.rfind(')');
    if (name_end == std::string::npos) continue;
    char state = 0;
    pid_t parent = 0;
    std::istringstream(line.substr(name_end + 1)) >> state >> parent;
    if (state == 'Z') continue;
    processes.push_back({std::stoi(line), parent, line.substr(name, std::min(name_end, line.find('.')) - name)});
  }
  return processes;
}

/// Among a process and its descendants.
std::vector<LivingProcess> childless_launchers(pid_t root) {
  static const std::set<std::string> names{"mpiexec", "mpirun", "orterun", "prterun"};
  std::multimap<pid_t, LivingProcess> children;
  std::vector<LivingProcess> family;
  for (const LivingProcess& process : living_processes()) {
    if (process.pid == root) {
      family.push_back(process);
    } else {
      children.emplace(process.parent, process);
    }
  }
  for (std::size_t i = 0; i < family.size(); ++i) {
    const auto [first, last] = children.equal_range(family[i].pid);
    for (auto child = first; child != last; ++child) family.push_back(child->second);
  }
  std::erase_if(family,
                [&](const LivingProcess& one) { return !names.contains(one.name) || children.contains(one.pid); });
  return family;
}

}  // namespace

void LauncherWatch::look() {
  const std::map<pid_t, Clock::time_point> earlier = std::exchange(alone_since_, {});
  const std::vector<LivingProcess> launchers = childless_launchers(command_);
  if (launchers.empty() || has_ranks_()) return;
  const Clock::time_point now = Clock::now();
  for (const LivingProcess& launcher : launchers) {
    const Clock::time_point since = earlier.contains(launcher.pid) ? earlier.at(launcher.pid) : now;
    if (now - since < patience) {
      alone_since_[launcher.pid] = since;
    } else if (kill(launcher.pid, SIGKILL) == 0) {
      fmt::print(stderr, "scout: {} still ran {} s after its last rank had ended, and was killed\n", launcher.name,
                 patience.count());
      has_killed_ = true;
    }
  }
}

}  // namespace scout::cli
