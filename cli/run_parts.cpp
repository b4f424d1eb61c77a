#include "cli/run_parts.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "recorder/recording.hpp"

namespace scout::cli {
namespace {

constexpr const char* converter = "scout-convert";

std::filesystem::path roll_of(const std::filesystem::path& experiment) {
  return experiment / recording::logs_folder / recording::roll_file;
}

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

int wait_for(pid_t child, const sigset_t& signals) {
  constexpr timespec patience{.tv_sec = 0, .tv_nsec = 200'000'000};  // another thread may get the SIGCHLD
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t signal{};
    // What comes from the terminal has reached the child too.
    if (sigtimedwait(&signals, &signal, &patience) > 0 && signal.si_signo != SIGCHLD && signal.si_code == SI_USER) {
      kill(child, signal.si_signo);
    }
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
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

int run_to_end(const std::vector<std::string>& command, const Environment& variables) {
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
  const int status = error == 0 ? wait_for(child, signals) : 0;
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (error != 0) throw Error(fmt::format("cannot run {}: {}", command[0], std::strerror(error)));
  return status;
}

LogsLock::LogsLock(const std::filesystem::path& experiment)
    : descriptor_(open(roll_of(experiment).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw_system_error("cannot write to " + experiment.string());
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor_);
    throw Error(experiment.string() + " is still being recorded");
  }
}

LogsLock::~LogsLock() { close(descriptor_); }

ExitStatus convert_logs(const std::filesystem::path& experiment, const LogsLock&) {
  const auto status = static_cast<ExitStatus>(run_to_end({recorder_folder() / converter, experiment}));
  if (status == ExitStatus::success || status == ExitStatus::partial) return status;
  throw Error(fmt::format("there is no trace yet. The logs are kept, and `scout {}` tries again", experiment.string()));
}

void convert_leftover_logs(const std::filesystem::path& experiment) {
  std::error_code ignored;
  if (!exists(roll_of(experiment), ignored) || exists(experiment / "traces.otf2", ignored)) return;
  convert_logs(experiment, LogsLock(experiment));
}

}  // namespace scout::cli
