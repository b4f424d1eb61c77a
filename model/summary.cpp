#include "scout/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "scout/text.hpp"

namespace scout {

const Defect* Summary::find(DefectKind kind) const {
  const auto found = std::ranges::find(defects, defect_table()[static_cast<std::size_t>(kind)].name, &Defect::name);
  return found == defects.end() ? nullptr : &*found;
}

std::string Summary::why_partial() const {
  if (const Defect* incomplete = find(DefectKind::incomplete_run)) {
    return incomplete->first_place.empty() ? "the run is incomplete" : incomplete->first_place;
  }
  if (damaged_files.empty()) return {};
  if (damaged_files.size() == 1) return damaged_files.front() + " is damaged";
  return fmt::format("{} and {} are damaged", damaged_files.front(),
                     format_count(damaged_files.size() - 1, "other file"));
}

bool Summary::shows(const Focus& wanted) const {
  return focus.options() == wanted.options() && (wanted.ignores_switch ? !is_switched() : !focus.ignores_switch);
}

std::string Summary::about_part() const {
  if (!part) return {};
  return fmt::format("Only {}: {} of {}, {}from {} to {}.", part_name(focus, part->is_switched),
                     format_seconds(part->seconds), format_seconds(end - begin),
                     part->intervals > 1 ? fmt::format("in {} ", format_count(part->intervals, "interval")) : "",
                     format_seconds(part->begin), format_seconds(part->end));
}

}  // namespace scout
