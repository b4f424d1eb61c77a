#include "insight/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/symbols.hpp"

#include "model/purpose.hpp"

namespace scout {
namespace {

constexpr std::size_t enough_of_a_path = 40;

/// The word of a signature at some place; at a sign, up to the end of the next word.
std::string_view word_at(std::string_view text, std::size_t place) {
  constexpr std::string_view signs = " <>()[]{},*&";
  const std::size_t start = text.substr(0, place).find_last_of(signs) + 1;
  return text.substr(start, text.find_first_of(signs, text.find_first_not_of(signs, place)) - start);
}

/// The words in which a text first differs from each of the others.
std::vector<std::string_view> telling_words(std::string_view text, std::vector<std::string> others) {
  std::vector<std::string_view> words;
  while (!others.empty()) {
    std::size_t place = text.size();
    for (const std::string& other : others) {
      place = std::min(place, static_cast<std::size_t>(std::ranges::mismatch(text, other).in1 - text.begin()));
    }
    words.push_back(word_at(text, place));
    if (std::erase_if(others, [&](const std::string& other) { return word_at(other, place) != words.back(); }) == 0)
      break;
  }
  return words;
}

/// The shortest spelling that tells a name from the others: "B::run", "a::B::run", "a::B<int>::run()", or, for a long
/// signature, "a::B::run[int]".
std::string name_among(std::string_view name, std::set<std::string_view> others) {
  const auto is_told_by = [&](auto spell) {
    std::erase_if(others, [&, own = spell(name)](std::string_view other) { return spell(other) != own; });
    return others.empty();
  };
  if (is_told_by(short_name)) return short_name(name);
  const std::size_t namesakes = others.size();
  if (is_told_by(qualified_name)) return qualified_name(name);
  const std::string head = others.size() < namesakes ? qualified_name(name) : short_name(name);
  std::string signature = demangled(name);
  // Clones of a function differ only in their symbols.
  const auto with_symbol = [](std::string_view symbol) { return fmt::format("{} {}", demangled(symbol), symbol); };
  std::vector<std::string> texts;
  std::ranges::transform(others, std::back_inserter(texts), with_symbol);
  if (signature.size() <= enough_of_a_path && is_told_by(demangled)) return signature;
  return fmt::format("{}[{}]", head, fmt::join(telling_words(with_symbol(name), texts), "..."));
}

/// Read from their ends, two paths have the same text up to the name at which they part, and both show that name.
std::string path_among(PathId path, std::span<const PathId> rivals, auto name_of, auto parent_of) {
  std::map<std::size_t, std::set<std::string_view>> forks;  // by distance from the end, the rivals' names there
  for (PathId rival : rivals) {
    std::size_t distance = 0;
    PathId own = path;
    for (; own != rival && own.valid() && rival.valid() && name_of(own) == name_of(rival); ++distance) {
      own = parent_of(own);
      rival = parent_of(rival);
    }
    if (own == rival || !own.valid()) continue;
    std::set<std::string_view>& names = forks[distance];
    if (rival.valid()) names.insert(name_of(rival));
  }

  std::string text;
  std::size_t shown = 0;  // the distance of the next name after the last that is shown
  bool is_cut = false;
  for (std::size_t distance = 0; path.valid(); path = parent_of(path), ++distance) {
    if (is_cut && forks.lower_bound(distance) == forks.end()) break;
    const auto fork = forks.find(distance);
    const bool is_fork = fork != forks.end();
    if (is_cut && !is_fork) continue;
    std::string name = is_fork ? name_among(name_of(path), fork->second) : short_name(name_of(path));
    if (!is_fork && distance > 1 && name.size() + text.size() > enough_of_a_path) {
      text.insert(0, ".../");
      is_cut = true;
      continue;
    }
    // A name with a slash could pass for the rival's name and its caller.
    const auto is_its_end = [&](std::string_view other) { return name.ends_with('/' + short_name(other)); };
    if (is_fork && std::ranges::any_of(fork->second, is_its_end)) name = fmt::format("\"{}\"", name);
    if (distance > shown && !text.starts_with(".../")) text.insert(0, ".../");
    text.insert(0, distance == 0 ? name : name + '/');
    shown = distance + 1;
  }
  return text;
}

}  // namespace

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

std::string format_path(const Dimensions& dimensions, PathId path, std::span<const PathId> rivals) {
  const auto name_of = [&](PathId of) -> std::string_view { return dimensions.region_of(of).name; };
  return path_among(path, rivals, name_of, [&](PathId of) { return dimensions.tree[of].parent; });
}

std::string format_path(std::span<const std::string> names) {
  const auto name_of = [&](PathId of) -> std::string_view { return names[of]; };
  return path_among(PathId(names.size() - 1), {}, name_of,
                    [](PathId of) { return of == 0 ? PathId() : PathId(of - 1); });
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

PathId NameTree::add(std::span<const std::string> names) {
  PathId path;
  for (const std::string& name : names) path = child(path, name);
  return path;
}

std::vector<std::string> NameTree::names_of(PathId path) const {
  std::vector<std::string> names;
  for (; path.valid(); path = parent(path)) names.push_back(name(path));
  std::ranges::reverse(names);
  return names;
}

std::string NameTree::format(PathId path, std::span<const PathId> rivals) const {
  const auto name_of = [&](PathId of) -> std::string_view { return name(of); };
  return path_among(path, rivals, name_of, [&](PathId of) { return parent(of); });
}

PathId NameTree::find(PathId parent, const std::string& name) const {
  const auto known = ids_.find({parent, name});
  return known == ids_.end() ? PathId() : known->second;
}

PathId named_caller(const Dimensions& dimensions, PathId path) {
  const CallTree& tree = dimensions.tree;
  PathId caller = tree[path].parent;
  while (caller.valid() && is_unnamed(dimensions.region_of(caller))) caller = tree[caller].parent;
  return caller.valid() && tree[caller].parent.valid() ? caller : tree[path].parent;
}

}  // namespace scout
