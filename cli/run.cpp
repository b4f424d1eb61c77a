// `scout run`: records a program, and analyses its trace.
#include <fcntl.h>
#include <fmt/chrono.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "cli/commands.hpp"
#include "cli/job_watch.hpp"
#include "cli/logs.hpp"
#include "cli/process.hpp"
#include "io/text/command_line.hpp"
#include "recorder/recording.hpp"
#include "scout/text.hpp"

namespace scout::cli {
namespace {

namespace fs = std::filesystem;

/// The directory of a new experiment. Creating its folder of logs claims it.
class NewExperiment {
 public:
  explicit NewExperiment(const fs::path& wanted) : path_(wanted) {
    std::error_code error;
    if (wanted.empty()) {
      int number = 0;
      do path_ = fmt::format("scout_run_{}", ++number);
      while (exists(symlink_status(path_)) || (!create_directory(path_, error) && !error));
    }
    is_ours_ = wanted.empty() || create_directories(path_, error);
    if (!error && !(fs::is_empty(path_, error) && create_directory(logs(), error)) && !error) {
      throw Error(fmt::format("{} is not empty, and an experiment is never overwritten: choose another --output",
                              path_.string()));
    }
    if (error) throw Error(fmt::format("cannot create {}: {}", path_.string(), error.message()));
  }

  [[nodiscard]] fs::path logs() const { return path_ / recording::logs_folder; }

  /// Leaves things as they were before the run, except for what the program itself wrote there.
  void discard(Logs& logs) const {
    logs.remove();
    std::error_code ignored;
    if (is_ours_) remove(path_, ignored);
  }

 private:
  fs::path path_;
  bool is_ours_ = false;
};

/// The value of a variable that is a list, with one more item.
std::string appended(const char* name, char separator, const std::string& item) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? item : value + (separator + item);
}

/// Only the program can tell whether it has Score-P in it, so the variables serve both ways of recording.
Environment recording_environment(const fs::path& logs) {
  std::string folder = recorder_folder();
  // Neither the loader nor Open MPI can quote a path. This other name of it is good on this node only.
  const bool needs_alias = folder.find_first_of(" :") != std::string::npos;
  if (needs_alias) folder = fmt::format("/proc/{}/fd/{}", getpid(), open(folder.c_str(), O_PATH | O_CLOEXEC));
  const std::string preload = folder + "/libscout-preload.so";

  Environment variables{{recording::logs_variable, logs},
                        {recording::parent_variable, std::to_string(getpid())},
                        {"ASAN_OPTIONS", appended("ASAN_OPTIONS", ':', "verify_asan_link_order=0")},
                        {"SCOREP_ENABLE_TRACING", "true"},
                        {"SCOREP_EXPERIMENT_DIRECTORY", logs / recording::score_p_folder},
                        {"SCOREP_OVERWRITE_EXPERIMENT_DIRECTORY", "true"}};  // it then renames an earlier job's
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (text.starts_with("SCOREP_")) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  variables.emplace("SCOREP_TOTAL_MEMORY", "256M");

  // Other launchers pass all variables to all nodes. Open MPI needs an agent for that.
  if (!needs_alias) {
    const std::string prefix = recording::forwarded_prefix;
    for (const auto& [name, value] : Environment(variables)) variables[prefix + name] = value;
    variables[prefix + "LD_PRELOAD"] = preload;
    for (const char* agent : {"OMPI_MCA_orte_fork_agent", "PRTE_MCA_odls_base_exec_agent"}) {  // versions 4 and 5
      variables[agent] = appended(agent, ' ', folder + "/scout-agent");
    }
  }
  variables["LD_PRELOAD"] = appended("LD_PRELOAD", ':', preload);
  return variables;
}

/// Before the run, since scout may be killed with it.
void note_command(const fs::path& logs, const std::vector<std::string>& command) {
  std::vector<std::string> environment;
  for (char** entry = environ; *entry != nullptr; ++entry) environment.emplace_back(*entry);
  std::ofstream(logs / recording::command_file)
      << fmt::format("{:%FT%TZ}\n{}\n", fmt::gmtime(std::time(nullptr)), public_command_line(command, environment));
}

ExitStatus conclude(const fs::path& experiment, const RunArguments& arguments) {
  if (arguments.only_record) {
    fmt::print(stderr, "scout: the experiment is {}\n", printable(experiment.string()));
    return ExitStatus::success;
  }
  AnalyzeArguments analysis;
  analysis.experiment = experiment;
  analysis.options.focus = arguments.focus;
  analysis.use_mpi = false;
  const ExitStatus status = analyze_command(analysis);
  if (status == ExitStatus::usage) {
    fmt::print(stderr, "scout: the run is recorded. To try another focus: scout {} ...\n",
               printable(experiment.string()));
  }
  return status;
}

}  // namespace

ExitStatus run_command(const RunArguments& arguments) {
  const NewExperiment experiment(arguments.output);
  Logs logs(experiment.logs());
  note_command(logs.folder(), arguments.command);
  JobWatch jobs(logs.folder());
  Ending ending;
  try {
    ending = run_to_end(arguments.command, recording_environment(absolute(logs.folder())),
                        {.meanwhile = [&] { jobs.look(); }, .has_ranks = [&] { return logs.are_being_written(); }});
  } catch (const Error&) {
    experiment.discard(logs);
    throw;
  }
  jobs.finish();
  std::ofstream(logs.folder() / recording::ending_file) << ending.status << ' ' << ending.signal << '\n';

  const auto status_or = [&](ExitStatus own) {
    return ending.status != 0 ? static_cast<ExitStatus>(ending.status) : own;
  };
  if (ending.status != 0) fmt::print(stderr, "scout: the program ended with status {}\n", ending.status);
  try {
    const std::optional<Logs::Converted> trace = logs.convert(arguments.command);
    if (!trace) experiment.discard(logs);
    return status_or(trace ? std::max(trace->status, conclude(trace->experiment, arguments))
                           : ExitStatus::input_output);
  } catch (const std::exception& error) {
    throw Error(error.what(), status_or(ExitStatus::input_output));
  }
}

}  // namespace scout::cli
