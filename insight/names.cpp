// Names of code and of ranks, short enough for a sentence.
#include <fmt/core.h>

#include <algorithm>

#include "insight/wording.hpp"
#include "model/symbols.hpp"

namespace scout {

std::string insight::short_name(std::string_view full_name) {
  constexpr std::size_t longest = 60;
  std::string name = qualified_name(full_name);
  // Only the innermost scope stays. A name with spaces is a label, unless it is that of an operator.
  const std::size_t space = name.find(' ');
  const bool is_label = space != name.npos && !name.substr(0, space).ends_with("operator");
  if (const std::size_t last = name.rfind("::", space); !is_label && last != name.npos && last > 0) {
    if (const std::size_t before = name.rfind("::", last - 1); before != name.npos) name.erase(0, before + 2);
  }
  if (name.size() <= longest) return name;
  std::size_t end = longest - 3;
  while (end > 0 && (name[end] & 0xc0) == 0x80) --end;  // not within a character
  return name.substr(0, end) + "...";
}

namespace {

/// `telling` counts from the end, and is a name that must be shown.
std::string end_of_path(std::span<const std::string> names, std::size_t telling) {
  constexpr std::size_t enough = 40;
  const auto from_end = [&](std::size_t place) { return insight::short_name(names[names.size() - 1 - place]); };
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

}  // namespace

std::string insight::quoted_name(const Region& region) { return fmt::format("`{}`", short_name(region.name)); }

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
  return end_of_path(dimensions.names_of(path), telling);
}

std::string format_path(std::span<const std::string> names) { return end_of_path(names, 0); }

std::string format_ranks(const Dimensions& dimensions, const Place& place) {
  constexpr std::size_t most_ranges = 4;
  const std::size_t all = dimensions.system.processes.size();
  std::size_t count = 0;
  for (const auto [first, last] : place.ranks) count += last - first + 1;
  if (count == all && all > 1) return "all ranks";
  if (place.ranks.size() <= most_ranges) return format_ranks(place.ranks);
  return fmt::format("{} of {}", format_count(count, ""), format_count(all, "rank"));
}

}  // namespace scout
