// The metrics of the derived report, and where each gets its values.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace scout::insight {

enum class Rule : std::uint8_t {
  copy,        ///< of the metric of the same name
  sum,         ///< of the children
  time_of,     ///< the call paths whose `Purpose` names it or a metric below it
  visits_of,   ///< likewise
  difference,  ///< of two metrics of the input
  computed,    ///< by a formula of its own
};

/// What must be in a run for a metric, and those below it, to be shown.
enum class Needs : std::uint8_t { nothing, mpi, openmp, pthread, use, idle_threads, peers };

struct HierarchyRow {
  unsigned depth = 0;
  std::string_view name;
  std::string_view display_name;
  Rule rule = Rule::copy;
  std::string description = {};  ///< a copy keeps that of its source
  Needs needs = Needs::nothing;
  std::string_view minuend = {};
  std::string_view subtrahend = {};
};

/// In tree order. It includes the waits and the delay costs of all patterns in the registry.
std::span<const HierarchyRow> hierarchy_table();

}  // namespace scout::insight
