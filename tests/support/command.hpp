// Runs programs as a user would.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <iosfwd>
#include <string>
#include <vector>

#include "support/files.hpp"

namespace scout::test {

inline const std::string scout_program = SCOUT_PROGRAM;

struct Launch {
  unsigned processes = 0;                ///< started by mpiexec; 0 is one without a launcher
  std::filesystem::path directory;       ///< the working directory
  std::vector<std::string> environment;  ///< further variables, as "NAME=value"
  std::string ulimit;                    ///< for each process, as the shell takes it: "-n 64"
  double seconds = 120;                  ///< after which it is killed, and the test fails
};

struct Outcome {
  int status = 0;  ///< as a shell reports it: 128 + n after signal n
  std::string out;
  std::string err;
};
std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// A running program, for tests that interfere with it.
class Job {
 public:
  explicit Job(const std::vector<std::string>& command, const Launch& launch = {});
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  /// Of the launcher, if there is one.
  [[nodiscard]] pid_t pid() const { return pid_; }
  Outcome wait();

 private:
  bool ends_within(double seconds);
  void stop();

  TemporaryDirectory streams_;
  double seconds_;
  pid_t pid_ = 0;
  int wait_status_ = 0;
};

Outcome run(const std::vector<std::string>& command, const Launch& launch = {});
Outcome run_scout(std::vector<std::string> arguments, const Launch& launch = {});

}  // namespace scout::test
