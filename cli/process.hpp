// The programs that `scout run` starts.
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace scout::cli {

/// Where the recorder's libraries and programs are: beside the executable, or where they were installed with it.
std::filesystem::path recorder_folder();
inline constexpr const char* converter = "scout-convert";

using Environment = std::map<std::string, std::string>;

struct Ending {
  int status = 0;  ///< as a shell would give it
  int signal = 0;  ///< that asked the program to end, or else ended it
};

struct Supervision {
  std::function<void()> meanwhile = [] {};  ///< is called a few times a second
  std::function<bool()> has_ranks = [] { return false; };
};

/// Runs a program with further variables, and passes on the signals that are sent to this one. After one that asks it
/// to end, a launcher in it that hangs is killed, but not while `has_ranks`.
Ending run_to_end(const std::vector<std::string>& command, const Environment& variables = {},
                  const Supervision& supervision = {});

}  // namespace scout::cli
