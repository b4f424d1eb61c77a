// Where a thread may run, as `Location::cpus` spells it.
#pragma once

#include <bitset>
#include <string>

#include "scout/system.hpp"

namespace scout {

struct Binding {
  explicit Binding(const Location& location);

  std::string list;  ///< such as "0-3,8"
  std::bitset<1024> cpus;
  std::size_t cpus_of_node = 0;  ///< 0 if unknown
};

/// The most threads that any node has for each of its CPUs. 0 if unknown.
double threads_per_cpu(const System& system);

}  // namespace scout
