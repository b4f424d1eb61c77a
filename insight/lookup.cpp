#include "insight/lookup.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <numeric>

#include "insight/names.hpp"
#include "model/symbols.hpp"

namespace scout {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (std::tolower(letter) == std::tolower(to[i - 1]) ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

/// A C++ function may be named without its result and parameters.
bool is_named(const Region& region, const std::string& pattern) {
  const std::string head = region.name.substr(0, region.name.find('('));
  const std::string bare = head.size() == region.name.size() ? head : head.substr(head.rfind(' ') + 1);
  const auto matches = [&](const std::string& name) { return fnmatch(pattern.c_str(), name.c_str(), 0) == 0; };
  return region.name == pattern || matches(region.name) || matches(bare);
}

/// As the screen shows it, or with any more of its scopes.
bool is_shown_as(const Region& region, const std::string& pattern) {
  const std::string name = "::" + qualified_name(region.name);
  return short_name(region.name) == pattern || fnmatch(("*::" + pattern).c_str(), name.c_str(), 0) == 0;
}

/// By region. A function that has the very name is not confused with others of which it is only the end.
std::vector<bool> regions_named(const std::string& pattern, std::span<const Region> regions) {
  std::vector<bool> named(regions.size());
  for (const auto matches : {is_named, is_shown_as}) {
    for (std::size_t region = 0; region < named.size(); ++region) named[region] = matches(regions[region], pattern);
    if (std::ranges::count(named, true) > 0) break;
  }
  return named;
}

}  // namespace

std::string suggestion(std::string_view typed, const std::vector<std::pair<std::string, std::string>>& known) {
  std::size_t least = typed.size() / 3 + 1;
  std::string_view best;
  for (const auto& [spelling, name] : known) {
    const std::size_t distance = spelling.size() > typed.size() + least ? least : edit_distance(typed, spelling);
    if (distance < least) best = name;
    least = std::min(least, distance);
  }
  return best.empty() ? "" : fmt::format(". Did you mean `{}`?", best);
}

CodePattern::CodePattern(const std::string& pattern, std::span<const Region> regions) {
  if (pattern.empty()) return;
  steps_.push_back({pattern, regions_named(pattern, regions)});
  if (names_a_region()) return;
  std::vector<std::string> names;
  boost::split(names, pattern, [](char letter) { return letter == '/'; });
  std::erase(names, "...");  // where the screen has left out callers
  if (!names.empty()) steps_.clear();
  for (const std::string& name : names) steps_.push_back({name, regions_named(name, regions)});
}

std::size_t CodePattern::steps_at(std::size_t taken, RegionId id, const Region& region) const {
  if (taken == steps_.size()) return taken;
  const auto& [name, regions] = steps_[taken];
  return taken + ((id < regions.size() ? regions[id] : is_named(region, name)) ? 1 : 0);
}

bool CodePattern::names_a_region() const { return std::ranges::count(steps_.back().regions, true) > 0; }

}  // namespace scout
