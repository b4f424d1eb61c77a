#include "cli/process.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "cli/launcher_watch.hpp"
#include "scout/error.hpp"

namespace scout::cli {
namespace {

std::vector<char*> as_pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (std::size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

std::vector<std::string> environment_with(const Environment& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

/// Not if it is ignored, as under nohup.
bool asks_to_end(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  return signal != SIGCHLD && signal != SIGUSR1 && signal != SIGUSR2 && action.sa_handler != SIG_IGN;
}

/// What comes from the terminal reaches all its processes, but for a hangup, which only the session's leader gets.
bool has_reached_children(const siginfo_t& signal) {
  return signal.si_code == SI_KERNEL && (signal.si_signo != SIGHUP || getsid(0) != getpid());
}

Ending wait_for(pid_t child, const sigset_t& signals, const Supervision& supervision) {
  constexpr timespec timeout{.tv_sec = 0, .tv_nsec = 200'000'000};  // another thread may get the SIGCHLD
  LauncherWatch launchers(child, supervision.has_ranks);
  int status = 0;
  int request = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    supervision.meanwhile();
    if (request != 0) launchers.look();
    siginfo_t signal{};
    if (sigtimedwait(&signals, &signal, &timeout) <= 0 || signal.si_signo == SIGCHLD) continue;
    if (asks_to_end(signal.si_signo)) request = signal.si_signo;
    if (!has_reached_children(signal)) kill(child, signal.si_signo);
  }
  // A signal to the whole group may have ended the child before it was seen here.
  constexpr timespec at_once{};
  for (int signal = 0; (signal = sigtimedwait(&signals, nullptr, &at_once)) > 0;) {
    if (asks_to_end(signal)) request = signal;
  }
  if (launchers.has_killed()) return {128 + request, request};
  if (WIFEXITED(status)) return {WEXITSTATUS(status), request};
  return {128 + WTERMSIG(status), request != 0 ? request : WTERMSIG(status)};  // a launcher may crash as it ends
}

}  // namespace

std::filesystem::path recorder_folder() {
  const std::filesystem::path beside = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  const std::filesystem::path installed = (beside / SCOUT_PARTS_FOLDER).lexically_normal();
  for (const auto& folder : {beside, installed}) {
    if (exists(folder / converter)) return folder;
  }
  throw Error(fmt::format("the recorder is neither in {} nor in {}", beside.string(), installed.string()));
}

Ending run_to_end(const std::vector<std::string>& command, const Environment& variables,
                  const Supervision& supervision) {
  std::vector<std::string> arguments = command;
  std::vector<std::string> environment = environment_with(variables);
  sigset_t signals;
  sigset_t previous;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) sigaddset(&signals, signal);
  std::signal(SIGCHLD, SIG_DFL);  // or there would be no status to wait for
  pthread_sigmask(SIG_BLOCK, &signals, &previous);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  posix_spawnattr_setsigmask(&attributes, &previous);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command[0].c_str(), nullptr, &attributes, as_pointers(arguments).data(),
                                 as_pointers(environment).data());
  posix_spawnattr_destroy(&attributes);
  const Ending ending = error == 0 ? wait_for(child, signals, supervision) : Ending();
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (error != 0) throw Error(fmt::format("cannot run {}: {}", command[0], std::strerror(error)));
  return ending;
}

}  // namespace scout::cli
