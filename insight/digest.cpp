#include "insight/digest.hpp"

#include <algorithm>
#include <functional>

#include "insight/activity.hpp"
#include "insight/exclusive_terms.hpp"
#include "model/sparse_sums.hpp"

namespace scout {
namespace {

using namespace insight;

void digest_threads(Digest& digest, const Dimensions& dimensions, const Values& values) {
  const std::vector<Location>& locations = dimensions.system.locations;
  const std::vector<Purpose> by_path = purposes(dimensions);
  const Grouped<Cell> terms(locations.size(), std::mem_fn(&Cell::location),
                            [&](auto use) { for_each_exclusive_term(dimensions, values, "time", use); });
  std::vector<double> management(locations.size());
  for_each_exclusive_term(dimensions, values, "omp_management",
                          [&](const Cell& cell) { management[cell.location] += cell.value; });

  constexpr double rounding = 1e-9;  // what is left of a caller's inclusive time after its callees'
  SparseSums<double> by_call_path(by_path.size());
  double master = 0;
  for (std::size_t id = 0; id < locations.size(); ++id) {
    if (locations[id].is_accelerator) continue;
    const bool is_master = locations[id].thread == 0;
    double all = 0;
    double startup = 0;
    double finalize = 0;
    double outside_mpi = 0;
    double useful = -management[id];
    for (const Cell& cell : terms[id]) by_call_path.add(cell.path, cell.value);
    by_call_path.drain([&](std::uint32_t path, double time) {
      Digest::PathTime& sum = digest.times[path];
      sum = {sum.sum + time, std::max(sum.maximum, time), sum.is_threaded || (!is_master && time > rounding)};
      const Category activity = by_path[path].category;
      all += time;
      if (activity == Category::startup) startup += time;
      if (dimensions.region_of(PathId{path}).kind == RegionKind::finalize) finalize += time;
      if (activity == Category::computation) useful += time;
      if (!is_mpi(activity)) outside_mpi += time;
    });
    if (finalize > rounding) digest.shortest_finalize = std::min(digest.shortest_finalize, finalize);
    digest.duration = std::max(digest.duration, all);
    digest.max_useful = std::max(digest.max_useful, useful);
    digest.sum_useful += useful;
    if (is_master) {
      master = all;
      digest.longest_master = std::max(digest.longest_master, all - startup);
      digest.max_outside_mpi = std::max(digest.max_outside_mpi, outside_mpi);
      digest.sum_outside_mpi += outside_mpi;
    } else {
      digest.worker_gaps += std::max(master - all, 0.0);
    }
  }
}

std::vector<PathValue> sum_of(const std::vector<PathValue>& first, const std::vector<PathValue>& second) {
  std::vector<PathValue> sum;
  auto next = second.begin();
  for (PathValue entry : first) {
    for (; next != second.end() && next->path < entry.path; ++next) sum.push_back(*next);
    if (next != second.end() && next->path == entry.path) entry.value += next++->value;
    sum.push_back(entry);
  }
  sum.insert(sum.end(), next, second.end());
  return sum;
}

}  // namespace

Digest Digest::of(const Dimensions& dimensions, const Values& values) {
  Digest digest;
  digest.sums.resize(values.size());
  std::vector<double> by_path(dimensions.tree.size());
  for (std::size_t metric = 0; metric < values.size(); ++metric) {
    if (values[metric].empty()) continue;
    for_each_exclusive_term(dimensions, values, metric, [&](const Cell& cell) { by_path[cell.path] += cell.value; });
    for (PathId path{0}; path < by_path.size(); ++path) {
      if (by_path[path] != 0) digest.sums[metric].push_back({path, std::exchange(by_path[path], 0)});
    }
  }
  digest.times.resize(dimensions.tree.size());
  digest_threads(digest, dimensions, values);
  return digest;
}

void Digest::merge(const Digest& other) {
  for (std::size_t metric = 0; metric < sums.size(); ++metric) sums[metric] = sum_of(sums[metric], other.sums[metric]);
  for (std::size_t path = 0; path < times.size(); ++path) {
    const PathTime& time = other.times[path];
    times[path] = {times[path].sum + time.sum, std::max(times[path].maximum, time.maximum),
                   times[path].is_threaded || time.is_threaded};
  }
  shortest_finalize = std::min(shortest_finalize, other.shortest_finalize);
  for (const auto sum : {&Digest::worker_gaps, &Digest::sum_useful, &Digest::sum_outside_mpi}) this->*sum += other.*sum;
  for (const auto most : {&Digest::duration, &Digest::longest_master, &Digest::max_useful, &Digest::max_outside_mpi}) {
    this->*most = std::max(this->*most, other.*most);
  }
}

double Digest::total(std::size_t metric) const {
  double total = 0;
  for (const PathValue& entry : sums[metric]) total += entry.value;
  return total;
}

Answers Answers::of(const Dimensions& dimensions, const Values& values, std::span<const Question> questions) {
  Answers answers;
  SparseSums<double> by_location(dimensions.system.locations.size());
  std::vector<char> is_asked(dimensions.tree.size());
  for (const Question& question : questions) {
    for (const PathId path : question.paths) is_asked[path] = 1;
    for_each_exclusive_term(dimensions, values, question.metric, [&](const Cell& cell) {
      if (is_asked[cell.path] != 0) by_location.add(cell.location, cell.value);
    });
    for (const PathId path : question.paths) is_asked[path] = 0;
    std::vector<LocationValue>& row = answers.rows.emplace_back();
    by_location.drain([&](std::uint32_t location, double sum) { row.push_back({LocationId{location}, sum}); });
  }
  return answers;
}

void Answers::merge(const Answers& other) {
  for (std::size_t i = 0; i < rows.size(); ++i)
    rows[i].insert(rows[i].end(), other.rows[i].begin(), other.rows[i].end());
}

}  // namespace scout
