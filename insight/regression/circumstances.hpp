// Whether runs were made alike. If not, a change of their times may be none of the program's.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "scout/provenance.hpp"

namespace scout {

struct NamedProvenance : Provenance {
  std::string name;
};

/// A sentence for each of the command, the hosts and the MPI in which the runs differ. What a run does not know is no
/// difference.
std::vector<std::string> differing_circumstances(std::span<const NamedProvenance> runs);

/// Of runs that have a `name` and a `provenance`.
std::vector<std::string> differing_circumstances_of(const auto& runs) {
  std::vector<NamedProvenance> named;
  named.reserve(runs.size());
  for (const auto& run : runs) named.push_back({run.provenance, run.name});
  return differing_circumstances(named);
}

}  // namespace scout
