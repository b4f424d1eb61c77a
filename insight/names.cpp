#include "insight/names.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "model/symbols.hpp"

namespace scout {

std::string short_name(std::string_view full_name) {
  constexpr std::size_t longest = 60;
  std::string name = qualified_name(full_name);
  // Only the innermost scope stays. A name with spaces is a label, unless it is that of an operator.
  const std::size_t space = name.find(' ');
  const bool is_label = space != name.npos && !name.substr(0, space).ends_with("operator");
  if (const std::size_t last = name.rfind("::", space); !is_label && last != name.npos && last > 0) {
    if (const std::size_t before = name.rfind("::", last - 1); before != name.npos) name.erase(0, before + 2);
  }
  return name.size() <= longest ? name : std::string(first_characters(name, longest - 3)) + "...";
}

std::string short_source(const Region& region) {
  if (region.first_line == 0) return {};
  return fmt::format("{}:{}", region.file.substr(region.file.rfind('/') + 1), region.first_line);
}

std::string format_path(std::span<const std::string> names, std::size_t telling) {
  constexpr std::size_t enough = 40;
  const auto from_end = [&](std::size_t place) { return short_name(names[names.size() - 1 - place]); };
  std::string text = from_end(0);
  for (std::size_t shown = 1; shown < names.size(); ++shown) {
    const std::string name = from_end(shown);
    if (shown > 1 && shown != telling && name.size() + text.size() > enough) {
      return (shown < telling ? from_end(telling) + "/.../" : ".../") + text;
    }
    text.insert(0, name + "/");
  }
  return text;
}

std::string format_path(const Dimensions& dimensions, PathId path, std::span<const PathId> rivals) {
  const CallTree& tree = dimensions.tree;
  std::size_t telling = 0;
  for (PathId rival : rivals) {
    std::size_t alike = 0;
    PathId own = path;
    for (; own != rival && own.valid() && rival.valid() && tree[own].region == tree[rival].region; ++alike) {
      own = tree[own].parent;
      rival = tree[rival].parent;
    }
    if (own.valid()) telling = std::max(telling, alike);
  }
  return format_path(dimensions.names_of(path), telling);
}

std::vector<RankRange> ranks_of(const System& system, const std::vector<bool>& locations) {
  std::vector<bool> is_chosen(system.processes.size());
  for (std::size_t id = 0; id < locations.size(); ++id) {
    if (locations[id]) is_chosen[system.locations[id].rank] = true;
  }
  return rank_ranges(is_chosen);
}

std::string format_ranks(const Dimensions& dimensions, const PathAndRanks& place) {
  constexpr std::size_t most_ranges = 4;
  const std::size_t all = dimensions.system.processes.size();
  std::size_t count = 0;
  for (const auto [first, last] : place.ranks) count += last - first + 1;
  if (count == all && all > 1) return "all ranks";
  if (place.ranks.size() <= most_ranges) return format_ranks(place.ranks);
  return fmt::format("{} of {}", format_count(count, ""), format_count(all, "rank"));
}

PathId NameTree::child(PathId parent, const std::string& name) {
  const auto [known, is_new] = ids_.try_emplace({parent, name}, paths_.size());
  if (is_new) paths_.push_back(known->first);
  return known->second;
}

std::vector<std::string> NameTree::names_of(PathId path, std::size_t most) const {
  std::vector<std::string> names;
  for (; path.valid() && names.size() < most; path = parent(path)) names.push_back(name(path));
  std::ranges::reverse(names);
  return names;
}

std::string NameTree::format(PathId path) const {
  constexpr std::size_t more_than_is_shown = 50;
  return format_path(names_of(path, more_than_is_shown));
}

PathId NameTree::find(PathId parent, const std::string& name) const {
  const auto known = ids_.find({parent, name});
  return known == ids_.end() ? PathId() : known->second;
}

}  // namespace scout
