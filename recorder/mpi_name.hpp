// Tells the converter which MPI the program has loaded.
#pragma once

#include <mpi.h>

#include <string>

#include "status_files.hpp"

namespace scout::recorder {

/// Only the name and the version. What follows them tells how the library was built.
inline void write_mpi_name() {
  std::string version(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  PMPI_Get_library_version(version.data(), &length);
  version.resize(std::strcspn(version.c_str(), ",\n"));
  write_status(recording::mpi_file, version + '\n');
}

}  // namespace scout::recorder
