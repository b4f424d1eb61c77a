#include "model/binding.hpp"

#include <algorithm>
#include <sstream>

namespace scout {

Binding::Binding(const Location& location) : list(location.cpus.substr(0, location.cpus.find(' '))) {
  std::istringstream text(list);
  for (std::size_t first = 0; text >> first; text.ignore()) {
    std::size_t last = first;
    if (text.peek() == '-') text.ignore() >> last;
    for (std::size_t cpu = first; cpu <= last && cpu < cpus.size(); ++cpu) cpus.set(cpu);
  }
  if (list.size() < location.cpus.size())
    std::istringstream(location.cpus.substr(location.cpus.rfind(' '))) >> cpus_of_node;
}

double threads_per_cpu(const System& system) {
  std::vector<double> by_node(system.nodes.size());
  for (const Location& location : system.locations) {
    const std::size_t cpus = location.cpus.empty() ? 0 : Binding(location).cpus_of_node;
    if (cpus > 0) by_node[system.processes[location.rank].node] += 1 / static_cast<double>(cpus);
  }
  return by_node.empty() ? 0 : std::ranges::max(by_node);
}

}  // namespace scout
