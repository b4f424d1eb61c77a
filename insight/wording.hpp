// The sentences of the findings.
#pragma once

#include <string>

#include "insight/blame.hpp"
#include "insight/suspects.hpp"

namespace scout::insight {

/// Between backticks, and cut short if it is long.
std::string quoted_name(const Region& region);
/// As the screen shows it: "void a::B<int>::run(int) const" becomes "B::run".
std::string short_name(std::string_view name);

/// Such as "late sender".
std::string name_of_waiting(Metric metric);

/// Fills in the title, the detail, the advice and the source.
void put_in_words(Finding& finding, const Run& run, const Suspect& suspect, const Blame& blame);

/// Adds a smaller loss in the same call path to the detail.
void mention(Finding& finding, const Finding& lesser);

/// `low_efficiency` is the parallel efficiency, if it is lower than the lost time suggests.
std::string verdict_on(const Run& run, bool has_findings, std::optional<double> low_efficiency);

}  // namespace scout::insight
