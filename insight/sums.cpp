#include "insight/sums.hpp"

#include "model/sparse_sums.hpp"

namespace scout {

std::vector<LocationSum> sum_by_location(const Dimensions& dimensions, const Values& values,
                                         std::span<const LocationQuery> queries) {
  std::vector<LocationSum> sums;
  SparseSums<double> by_location(dimensions.system.locations.size());
  for (std::size_t query = 0; query < queries.size(); ++query) {
    std::vector<char> is_asked(dimensions.tree.size());
    for (const PathId path : queries[query].paths) is_asked[path] = 1;
    for_each_exclusive_term(dimensions, values, queries[query].metric, [&](const Cell& cell) {
      if (is_asked[cell.path] != 0) by_location.add(cell.location, cell.value);
    });
    by_location.drain([&](std::uint32_t location, double sum) { sums.push_back({query, LocationId{location}, sum}); });
  }
  return sums;
}

}  // namespace scout
