// What was run, when, where, and with which MPI.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <utility>

#include "scout/system.hpp"

namespace scout {

/// Each is empty if it is not known. A trace that `scout run` did not record has only its hosts.
struct Provenance {
  std::string command = {};  ///< as a shell takes it, with `***` for what may be secret
  std::string date = {};     ///< of its start, such as "2026-03-01T14:05:09Z"
  std::string hosts = {};    ///< as `host_list` gives them
  std::string mpi = {};      ///< such as "Open MPI v4.1.4"
};

/// With their names in files.
inline constexpr auto provenance_parts =
    std::to_array<std::pair<std::string_view, std::string Provenance::*>>({{"command", &Provenance::command},
                                                                           {"date", &Provenance::date},
                                                                           {"hosts", &Provenance::hosts},
                                                                           {"mpi", &Provenance::mpi}});

/// The nodes that have ranks, sorted, such as "login,node[08-11],node14". A long list ends with their number.
std::string host_list(const System& system);

}  // namespace scout
