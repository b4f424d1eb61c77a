// Where the program's own time goes, whether or not anything is wrong with it.
#include <map>

#include "insight/findings.hpp"

namespace scout {

std::vector<FunctionTime> hottest_functions(const Accounting& run) {
  const Dimensions& dimensions = run.dimensions;
  std::map<std::pair<RegionId, RegionId>, FunctionTime> by_function;
  for (PathId path{0}; path < run.activity.size(); ++path) {
    if (run.purposes[path].category != Category::computation || !(run.activity[path] > 0)) continue;
    const RegionId id = dimensions.tree[path].region;
    const PathId caller = named_caller(dimensions, path);
    const Region& region = dimensions.regions[id];
    const bool has_caller = caller.valid() && (is_detail(region) || is_system_time(region));
    const auto [entry, is_new] =
        by_function.try_emplace({id, has_caller ? dimensions.tree[caller].region : RegionId()});
    FunctionTime& function = entry->second;
    if (is_new) {
      function = {quoted_name(region.name), path, short_source(region), 0, is_estimate(region)};
      if (has_caller) function.name += " in " + quoted_name(dimensions.region_of(caller).name);
    }
    function.seconds += run.activity[path];
    if (run.activity[path] > run.activity[function.path]) function.path = path;
  }
  std::vector<FunctionTime> functions;
  functions.reserve(by_function.size());
  for (auto& [key, function] : by_function) functions.push_back(std::move(function));
  std::ranges::stable_sort(functions, std::greater(), &FunctionTime::seconds);
  return functions;
}

PathId hottest_of_posix_threads(const Accounting& run) {
  const CallTree& tree = run.dimensions.tree;
  std::vector<bool> is_in_threads(tree.size());
  PathId found;
  for (PathId path{0}; path < tree.size(); ++path) {
    const PathId parent = tree[path].parent;
    is_in_threads[path] = parent.valid() ? is_in_threads[parent] : run.dimensions.region_of(path).name == "THREADS";
    const bool works = is_in_threads[path] && parent.valid() && is_useful(run.purposes[path]);
    if (works && run.activity[path] > (found.valid() ? run.activity[found] : 0)) found = path;
  }
  return found;
}

}  // namespace scout
