#include "support/result.hpp"

#include <algorithm>
#include <stdexcept>

namespace scout::test {
namespace {

std::string place(std::string_view path, Rank rank, unsigned thread) {
  return std::string(path) + "@" + std::to_string(rank) + (thread == 0 ? "" : "." + std::to_string(thread));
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
