#include "support/result.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace scout::test {
namespace {

std::string place(std::string_view path, Rank rank, unsigned thread) {
  return std::string(path) + "@" + std::to_string(rank) + (thread == 0 ? "" : "." + std::to_string(thread));
}

/// The slack is for differences of large values that should cancel.
bool is_close(double actual, double expected, double tolerance) {
  return std::abs(actual - expected) <= tolerance * std::abs(expected) + tolerance / 100;
}

}  // namespace

Result::Result(Report report)
    : analysis_{std::make_shared<Dimensions>(std::move(report.dimensions)), std::move(report.values), {}} {
  analysis_.summary.defects = stored_defects(dimensions());
}

const Cells& Result::cells(std::string_view metric) const {
  const auto index = dimensions().find_metric(metric);
  if (!index) throw std::invalid_argument("no such metric: " + std::string(metric));
  return analysis_.values.at(*index);
}

double Result::value(std::string_view metric, std::string_view path, Rank rank, unsigned thread) const {
  if (std::ranges::count(paths(), path) == 0) throw std::invalid_argument("no such call path: " + std::string(path));
  return table(metric)[place(path, rank, thread)];
}

double Result::total(std::string_view metric) const {
  double sum = 0;
  for (const Cell& cell : cells(metric)) sum += cell.value;
  return sum;
}

Table Result::table(std::string_view metric) const {
  const std::vector<std::string> names = paths();
  Table table;
  for (const Cell& cell : cells(metric)) {
    const Location& location = dimensions().system.locations[cell.location];
    if (cell.value != 0) table[place(names[cell.path], location.rank, location.thread)] += cell.value;
  }
  return table;
}

testing::AssertionResult Result::has(std::string_view metric, const Table& expected) const {
  const Table actual = table(metric);
  const auto same = [](const auto& a, const auto& b) {
    return a.first == b.first && is_close(a.second, b.second, 1e-9);
  };
  if (std::ranges::equal(actual, expected, same)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << metric << " is " << testing::PrintToString(actual);
}

testing::AssertionResult Result::agrees_with(const Result& expected, double tolerance) const {
  const auto same_path = [&](const CallPath& ours, const CallPath& theirs) {
    return ours.parent == theirs.parent &&
           dimensions().regions[ours.region].name == expected.dimensions().regions[theirs.region].name;
  };
  if (!std::ranges::equal(dimensions().tree, expected.dimensions().tree, same_path)) {
    return testing::AssertionFailure() << "the call trees differ";
  }
  for (const MetricDefinition& metric : expected.dimensions().metrics) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::pair<double, double>> values;
    for (const Cell& cell : cells(metric.name)) values[{cell.path, cell.location}].first += cell.value;
    for (const Cell& cell : expected.cells(metric.name)) values[{cell.path, cell.location}].second += cell.value;
    for (const auto& [cell, value] : values) {
      if (is_close(value.first, value.second, tolerance)) continue;
      return testing::AssertionFailure() << metric.name << " of "
                                         << testing::PrintToString(dimensions().names_of(PathId(cell.first)))
                                         << " on location " << cell.second << " is " << value.first << ", not "
                                         << value.second;
    }
  }
  return testing::AssertionSuccess();
}

std::vector<std::string> Result::paths() const {
  std::vector<std::string> names;
  for (const CallPath& path : dimensions().tree) {
    names.push_back((path.parent.valid() ? names[path.parent] + "/" : "") + dimensions().regions[path.region].name);
  }
  return names;
}

std::map<std::string, std::uint64_t> Result::defects() const {
  std::map<std::string, std::uint64_t> counts;
  for (const Defect& defect : summary().defects) counts[defect.name] = defect.count;
  return counts;
}

}  // namespace scout::test
