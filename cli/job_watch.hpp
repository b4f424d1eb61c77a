// Samples see a process only while it runs. So the logs of a job that ends asleep do not tell how long it lasted.
#pragma once

#include <filesystem>
#include <future>
#include <map>

#include "recorder/log_format.hpp"

namespace scout::cli {

/// Notes in the folder of each job until when its first process lived. It learns that from the lock on that process's
/// log, and so costs the program nothing.
class JobWatch {
 public:
  explicit JobWatch(std::filesystem::path logs);

  /// To be called often while the command runs. It takes notes as it goes, since scout may be killed with the command.
  void look();
  /// Once the command has ended.
  void finish();

 private:
  using Nanoseconds = recorder::Nanoseconds;

  struct Job {
    Nanoseconds offset = 0;          ///< from this clock to the job's, and if anything too small
    std::future<Nanoseconds> death;  ///< not valid once it is noted
  };

  void watch(const std::filesystem::path& folder);
  void take_notes(bool also_of_the_living);

  std::filesystem::path logs_;
  std::map<std::filesystem::path, Job> jobs_;
  Nanoseconds begin_;
  Nanoseconds next_round_ = 0;
};

}  // namespace scout::cli
