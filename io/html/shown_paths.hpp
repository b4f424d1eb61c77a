// The part of a call tree that fits into the page.
#pragma once

#include "insight/breakdown.hpp"

namespace scout::html {

/// The shown call paths are numbered depth first. Each of the others counts towards its nearest caller that is shown.
class ShownPaths {
 public:
  static constexpr std::size_t most_paths = 16'000;
  static constexpr std::size_t most_totals = 140'000;

  struct Total {
    std::uint16_t path = 0;
    double value = 0;
  };

  /// The paths in `named` come first, and then those with the largest shares of any metric.
  ShownPaths(const CallTree& tree, const Breakdown& breakdown, std::span<const PathId> named);

  /// -1 for a path that is not valid.
  [[nodiscard]] std::int32_t number_of(PathId path) const { return path.valid() ? numbers_[path] : -1; }

  /// By number. Unless the tree has exactly one root, the first stands for all roots, and is not valid.
  std::vector<PathId> paths;
  std::vector<std::int32_t> parents;
  std::size_t folded = 0;
  std::vector<Total> totals;              ///< by metric
  std::vector<std::size_t> first_totals;  ///< of each metric, and then the end

 private:
  void number(const CallTree& tree, std::span<const PathId> chosen);
  void add_up(const Breakdown& breakdown);

  std::vector<std::int32_t> numbers_;
};

}  // namespace scout::html
