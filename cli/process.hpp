// The programs that `scout run` starts.
#pragma once

#include <filesystem>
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
  int signal = 0;  ///< that ended the program, or asked it to end
};

/// Runs a program with further variables, and passes on the signals that are sent to this one.
Ending run_to_end(const std::vector<std::string>& command, const Environment& variables = {});

}  // namespace scout::cli
