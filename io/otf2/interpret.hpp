// From the raw definitions to the trace model, one subject a file.
#pragma once

#include "io/otf2/raw_definitions.hpp"
#include "model/definitions.hpp"

namespace scout::otf2 {

/// Processes, locations, the system tree and the topologies.
void interpret_system(RawDefinitions& raw, Definitions& definitions);
/// Regions, call paths and calling contexts.
void interpret_code(RawDefinitions& raw, Definitions& definitions);

/// Numbers the elements of a forest so that parents come first, and otherwise by id. `add(element, parent)` gets the
/// number of the parent, if any. An undefined parent makes a root, and so does one that closes a cycle.
template <class Element>
Definitions::ByOtf2Id<std::uint32_t> number_forest(const std::map<std::uint32_t, Element>& forest, auto add) {
  constexpr std::uint32_t in_progress = ~0U;
  Definitions::ByOtf2Id<std::uint32_t> numbers;
  std::uint32_t count = 0;
  std::vector<std::uint32_t> chain;
  for (const auto& entry : forest) {
    std::uint32_t id = entry.first;
    for (; forest.contains(id) && numbers.emplace(id, in_progress).second; id = forest.at(id).parent)
      chain.push_back(id);
    std::optional<std::uint32_t> parent;
    if (forest.contains(id) && numbers[id] != in_progress) parent = numbers[id];
    for (; !chain.empty(); chain.pop_back()) {
      add(forest.at(chain.back()), parent);
      parent = numbers[chain.back()] = count++;
    }
  }
  return numbers;
}

}  // namespace scout::otf2
