// Score-P's filter files, which say what functions a measurement leaves out.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scout/ids.hpp"
#include "scout/region.hpp"

namespace scout {

class Filter {
 public:
  /// Leaves out nothing.
  Filter() = default;
  /// Throws an `Error` that names the line at fault.
  explicit Filter(std::string_view text);

  [[nodiscard]] bool excludes(const Region& region) const;
  /// A sentence for each pattern that matches none of the regions that can be filtered, with the likely slip; or one if
  /// there is no pattern.
  [[nodiscard]] std::vector<std::string> unused_patterns(std::span<const Region> regions) const;

 private:
  struct Rule {
    [[nodiscard]] bool matches(const Region& region) const;

    std::string Region::*field;
    std::string pattern;
    bool excludes;
    int line = 0;
  };

  std::vector<Rule> file_rules_;
  std::vector<Rule> name_rules_;
};

/// Filters do not apply to the regions of MPI, of threading or of the measurement.
bool can_be_filtered(const Region& region);

/// The text of a filter that excludes exactly the chosen regions.
std::string filter_excluding(std::span<const Region> regions, std::span<const RegionId> chosen);

}  // namespace scout
