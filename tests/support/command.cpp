#include "support/command.hpp"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <ostream>
#include <thread>

#include "scout/error.hpp"

namespace scout::test {
namespace {

/// Lets Open MPI run in a container with few cores, and spares it the search for a network. Other MPIs ignore these.
const std::vector<std::string> open_mpi_settings{
    "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", "OMPI_MCA_rmaps_base_oversubscribe=1",
    "OMPI_MCA_pml=ob1",         "OMPI_MCA_btl=self,vader",          "OMPI_MCA_odls_base_sigkill_timeout=0"};

std::vector<std::string> command_line(const std::vector<std::string>& command, const Launch& launch) {
  std::vector<std::string> words{"env"};
  const auto append = [&](const std::vector<std::string>& more) {
    words.insert(words.end(), more.begin(), more.end());
  };
  if (!launch.directory.empty()) append({"-C", launch.directory});
  append(open_mpi_settings);
  append({"LSAN_OPTIONS=print_suppressions=0:suppressions=" SCOUT_SOURCE_DIR "/tests/support/leaks.txt"});
  if (launch.processes > 0) append({"ASAN_OPTIONS=detect_leaks=0"});  // MPI libraries leak
  append(launch.environment);
  if (launch.processes > 0) append({SCOUT_MPIEXEC, "-np", std::to_string(launch.processes)});
  if (!launch.ulimit.empty()) append({"bash", "-c", "ulimit " + launch.ulimit + R"( && exec "$0" "$@")"});
  append(command);
  return words;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "exit status " << outcome.status << "\nstdout:\n" << outcome.out << "stderr:\n" << outcome.err;
}

Job::Job(const std::vector<std::string>& command, const Launch& launch) : seconds_(launch.seconds) {
  std::vector<std::string> words = command_line(command, launch);
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, (streams_ / "out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, (streams_ / "err").c_str(), O_WRONLY | O_CREAT, 0600);
  errno = posix_spawnp(&pid_, arguments[0], &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (pid_ == 0) throw_system_error(command.front());
}

Job::~Job() { stop(); }

bool Job::ends_within(double seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  while (pid_ != 0 && waitpid(pid_, &wait_status_, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  pid_ = 0;
  return true;
}

void Job::stop() {
  // A launcher takes its processes with it only if it gets the chance.
  for (const int signal : {SIGTERM, SIGKILL}) {
    if (pid_ != 0) kill(pid_, signal);
    ends_within(5);
  }
}

Outcome Job::wait() {
  if (!ends_within(seconds_)) ADD_FAILURE() << "the command still ran after " << seconds_ << " s";
  stop();
  return {WIFEXITED(wait_status_) ? WEXITSTATUS(wait_status_) : 128 + WTERMSIG(wait_status_),
          read_text(streams_ / "out"), read_text(streams_ / "err")};
}

Outcome run(const std::vector<std::string>& command, const Launch& launch) { return Job(command, launch).wait(); }

Outcome run_scout(std::vector<std::string> arguments, const Launch& launch) {
  arguments.insert(arguments.begin(), scout_program);
  return run(arguments, launch);
}

}  // namespace scout::test
