// What `scout run` and the programs of the recorder agree on. The preloaded library includes this, so it holds only
// constants.
#pragma once

namespace scout::recording {

/// The folder of an experiment that holds the logs until they are converted, and the variable that gives its path.
inline constexpr const char* logs_folder = "logs";
inline constexpr const char* logs_variable = "SCOUT_LOGS";

/// Open MPI passes to other nodes only the variables that start with `OMPI_`. Others travel under this prefix.
inline constexpr const char* forwarded_prefix = "OMPI_SCOUT_";

// Files in the folder of logs. Besides these, it has a numbered folder for each MPI job.

/// Each rank links to this file before MPI_Init, so that all know afterwards whether all have the recorder. If some
/// have not, it gets the numbers of those that have and of all.
inline constexpr const char* roll_file = "roll";
/// Holds the path of the program's MPI library, if that is not the recorder's.
inline constexpr const char* other_mpi_file = "other-mpi";
/// Holds the reason why the recorder could not be started.
inline constexpr const char* failure_file = "failure";
/// Exists if the program has Score-P in it.
inline constexpr const char* score_p_file = "score-p";

}  // namespace scout::recording
