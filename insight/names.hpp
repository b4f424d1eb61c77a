// Names of code and of ranks, short enough for a sentence.
#pragma once

#include <map>

#include "scout/report.hpp"
#include "scout/text.hpp"

namespace scout {

/// A call path, and the ranks that matter most there.
struct PathAndRanks {
  PathId path;
  std::vector<RankRange> ranks;
};

/// The first `bytes` of a longer text in UTF-8, less a character that they would cut in two.
inline std::string_view first_characters(std::string_view text, std::size_t bytes) {
  while (bytes > 0 && (text[bytes] & 0xc0) == 0x80) --bytes;
  return text.substr(0, bytes);
}

/// As the screen shows it: "void a::B<int>::run(int) const" becomes "B::run".
std::string short_name(std::string_view name);
/// The same between backticks.
inline std::string quoted_name(std::string_view name) { return '`' + short_name(name) + '`'; }
/// Such as "solver.c:120". Empty if the line is unknown.
std::string short_source(const Region& region);

/// The end of a call path, such as ".../solve/exchange/MPI_Recv", with C++ names shortened. Paths that have the same
/// `rivals`, and are among them, read alike only if all their names are equal: each shows the innermost name in which
/// it differs from each rival, and as much of that name as it takes.
std::string format_path(const Dimensions& dimensions, PathId path, std::span<const PathId> rivals = {});
/// From names, outermost first.
std::string format_path(std::span<const std::string> names);

/// The ranks of the chosen locations.
std::vector<RankRange> ranks_of(const System& system, const std::vector<bool>& locations);
/// Such as "rank 3", "all ranks" or "130 of 512 ranks".
std::string format_ranks(const Dimensions& dimensions, const PathAndRanks& place);

/// Call paths in which equal names under one parent are one path. A parent comes before its children.
class NameTree {
 public:
  /// Adds the path if it is new. `parent` is not valid for a root.
  PathId child(PathId parent, const std::string& name);
  /// Adds a path with all its callers, outermost first.
  PathId add(std::span<const std::string> names);
  /// Not valid if there is no such path.
  [[nodiscard]] PathId find(PathId parent, const std::string& name) const;

  [[nodiscard]] std::size_t size() const { return paths_.size(); }
  [[nodiscard]] PathId parent(PathId path) const { return paths_[path].first; }
  [[nodiscard]] const std::string& name(PathId path) const { return paths_[path].second; }
  /// Outermost first.
  [[nodiscard]] std::vector<std::string> names_of(PathId path) const;
  /// Its end, as `format_path` shows it.
  [[nodiscard]] std::string format(PathId path, std::span<const PathId> rivals = {}) const;

 private:
  std::vector<std::pair<PathId, std::string>> paths_;
  std::map<std::pair<PathId, std::string>, PathId> ids_;
};

/// The nearest that has a name, unless that is only the root of a program without symbols. Not valid for a root.
PathId named_caller(const Dimensions& dimensions, PathId path);

}  // namespace scout
