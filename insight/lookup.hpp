// Finds what a user has named.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "scout/call_tree.hpp"
#include "scout/region.hpp"

namespace scout {

/// Finds what a user may have meant, among pairs of a spelling and the name to suggest for it. Returns the end of a
/// message, or nothing.
std::string suggestion(std::string_view typed, const std::vector<std::pair<std::string, std::string>>& known);

/// A function, or a path such as "main/solve", each step of which is somewhere below the one before.
class CodePattern {
 public:
  /// An empty one matches everywhere.
  CodePattern(const std::string& pattern, std::span<const Region> regions);

  /// How many steps a call path has taken, if its caller has taken `taken`. The region need not be a known one.
  [[nodiscard]] std::size_t steps_at(std::size_t taken, RegionId id, const Region& region) const;
  [[nodiscard]] std::size_t steps() const { return steps_.size(); }
  /// Whether a known region has the name of the last step.
  [[nodiscard]] bool names_a_region() const;
  [[nodiscard]] const std::string& last_name() const { return steps_.back().name; }

 private:
  struct Step {
    std::string name;
    std::vector<bool> regions;
  };

  std::vector<Step> steps_;
};

}  // namespace scout
