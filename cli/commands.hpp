// The commands of `scout`. Each is a plain struct of arguments and a function in a file of its own. Only the command
// line knows the parser, whose header is slow to compile.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "scout/analysis.hpp"
#include "scout/error.hpp"

namespace scout::cli {

/// Prints an error, and returns its status.
ExitStatus report_failure(const Error& error);

/// Parses the command line, and runs its command.
ExitStatus run_command_line(int argc, char** argv);

struct AnalyzeArguments {
  std::filesystem::path experiment;
  std::filesystem::path output;  ///< empty: beside the anchor
  std::filesystem::path scratch;
  Options options;
  unsigned threads = 0;
  std::optional<bool> use_mpi;  ///< unset: if a launcher started the program
  bool hdf5 = false;
  bool quiet = false;
  bool verbose = false;
};
ExitStatus analyze_command(const AnalyzeArguments& arguments);

struct ExamineArguments {
  std::filesystem::path report;  ///< or an experiment
  std::filesystem::path output;  ///< empty: beside the report
  std::optional<std::size_t> functions;
  bool quiet = false;
};
ExitStatus examine_command(const ExamineArguments& arguments);

struct RunArguments {
  std::vector<std::string> command;
  std::filesystem::path output;  ///< empty: the first free scout_run_N
  bool only_record = false;
  Focus focus;
};
/// If the program fails, the status is the program's.
ExitStatus run_command(const RunArguments& arguments);

struct ScoreArguments {
  std::filesystem::path profile;
  std::filesystem::path filter;
  std::filesystem::path output;  ///< for the proposed filter; may be empty
};
ExitStatus score_command(const ScoreArguments& arguments);

struct DiffArguments {
  std::vector<std::filesystem::path> runs;
  bool json = false;
  bool is_weak = false;
  Focus focus;
};
ExitStatus diff_command(const DiffArguments& arguments);

struct BaselineArguments {
  std::vector<std::filesystem::path> runs;
  std::filesystem::path output;
  Focus focus;
};
ExitStatus baseline_command(const BaselineArguments& arguments);

struct CheckArguments {
  std::filesystem::path run;
  std::optional<std::filesystem::path> baseline;
  std::optional<std::filesystem::path> rules;
  std::filesystem::path junit;      ///< may be empty
  std::optional<double> tolerance;  ///< a share of the run time
  Focus focus;                      ///< for the rules that have none
};
ExitStatus check_command(const CheckArguments& arguments);
/// Writes the JUnit file of a check that cannot be made. A CI server would otherwise show that of an earlier one.
void fail_junit(const CheckArguments& arguments, const std::string& reason);

}  // namespace scout::cli
