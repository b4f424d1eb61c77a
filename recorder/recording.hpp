// What `scout run` and the programs of the recorder agree on. The preloaded library includes this, so it needs no
// library.
#pragma once

#include <string_view>

namespace scout::recording {

/// The folder of an experiment that holds the logs until they are converted, and the variable that gives its path.
inline constexpr const char* logs_folder = "scout.logs";
inline constexpr const char* logs_variable = "SCOUT_LOGS";
/// Has the process id of `scout run`. Its child is recorded even if it uses neither MPI nor OpenMP.
inline constexpr const char* parent_variable = "SCOUT_PARENT";
/// Where release 1.0 put them.
inline constexpr const char* first_logs_folder = "logs";

/// Beside the anchor of a trace that Score-P wrote, with the properties that scout would have given it.
inline constexpr const char* run_file = "scout.run";
/// The folder of an experiment that holds the smaller MPI jobs of its command.
inline constexpr const char* other_jobs_folder = "other-jobs";

/// The exit status of `scout-convert LOGS EXPERIMENT COMMAND...` when it has said why the command left no trace.
inline constexpr int nothing_recorded = 66;

/// Open MPI passes to other nodes only the variables that start with `OMPI_`. Others travel under this prefix.
inline constexpr const char* forwarded_prefix = "OMPI_SCOUT_";

// The status files in the folder of logs. Besides these, it has a numbered folder for each MPI job, with a log
// `RANK.THREAD` for each thread. A process keeps its logs locked.

/// Starts the number of a process that is recorded without MPI.
inline constexpr char without_mpi = '0';

/// Locked while the command runs. A rank in MPI_Init has a file whose name starts with this one's. If some ranks of a
/// job lack the recorder, it gets the numbers of those that have it and of all.
inline constexpr const char* ranks_file = "roll";
/// Exists if a rank never heard from rank 0 that its job is recorded.
inline constexpr const char* unanswered_file = "unanswered";
/// Holds the path of the program's MPI library, if that is not the recorder's.
inline constexpr const char* other_mpi_file = "other-mpi";
/// Holds the reason why the recorder could not be started.
inline constexpr const char* failure_file = "failure";
/// Exists once the logs have taken their share of a disk quota. In a job's folder, starts the names of its checks.
inline constexpr const char* quota_file = "quota";
/// Holds two lines: the date of the command's start, and the command without its secrets.
inline constexpr const char* command_file = "command";
/// Holds a line with the name and the version of the program's MPI.
inline constexpr const char* mpi_file = "mpi";
/// Holds the command's exit status, and the number of the signal that ended it or 0.
inline constexpr const char* ending_file = "ending";
/// In a job's folder. Each line is a time at which its first process still lived, by the clock of that process.
inline constexpr const char* alive_file = "alive";
/// Starts the name of a file for each program that has Score-P in it, which holds its command line.
inline constexpr const char* score_p_file = "score-p";
/// Score-P's experiment. It appends a date to the name of an earlier job's.
inline constexpr const char* score_p_folder = "score-p-experiment";

constexpr bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

constexpr bool is_log(std::string_view name) {
  const std::size_t dot = name.find('.');
  return dot != std::string_view::npos && is_number(name.substr(0, dot)) && is_number(name.substr(dot + 1));
}

/// Whether it is one of the files above, perhaps with a suffix that ends in a number.
constexpr bool is_status_file(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find('.'));
  if (stem != name && !is_number(name.substr(name.size() - 1))) return false;
  return stem == ranks_file || stem == unanswered_file || stem == other_mpi_file || stem == failure_file ||
         stem == quota_file || stem == ending_file || stem == score_p_file || stem == command_file ||
         stem == mpi_file || stem == alive_file;
}

}  // namespace scout::recording
