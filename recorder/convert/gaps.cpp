#include "gaps.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

namespace scout::recorder {
namespace {

bool has_enough_samples(const Gap& gap) {
  constexpr std::ptrdiff_t enough = 25;
  return !gap.is_among_polls && std::ssize(gap.samples) >= enough &&
         std::ssize(gap.samples) - std::ranges::count(gap.samples, 0U, &Sample::periods) >= enough;
}

/// Keeps the class.
std::string_view without_namespaces(std::string_view name) {
  const std::size_t last = name.rfind("::");
  const std::size_t before = last == name.npos || last == 0 ? name.npos : name.rfind("::", last - 1);
  return before == name.npos ? name : name.substr(before + 2);
}

}  // namespace

// Lengths within a factor of two are alike, and so are all that are too short to tell apart.
Gaps::Key Gaps::key_of(const Gap& gap) {
  const auto length = static_cast<std::uint64_t>(gap.length >> 12);
  return {gap.construct, gap.from, gap.to, gap.is_among_polls ? -64 : static_cast<int>(std::bit_width(length)),
          gap.sites};
}

// A sample that lacks its callers gets those that the samples on both sides of it share.
std::vector<Sample> Gaps::with_callers(std::span<const Sample> samples) {
  std::vector<Sample> all(samples.begin(), samples.end());
  const auto has_callers = [](const Sample& sample) { return !sample.place.lacks_callers; };
  for (auto before = std::ranges::find_if(all, has_callers); before != all.end();) {
    const auto after = std::find_if(before + 1, all.end(), has_callers);
    if (after == all.end()) break;
    PathId shared = paths_.common(before->place.path, after->place.path);
    while (shared.valid() && regions::is_detail(paths_.region(shared))) shared = paths_.parent(shared);
    while (++before != after) before->place = {paths_.graft(shared, before->place.path)};
  }
  return all;
}

void Gaps::learn(const Gap& gap) {
  if (gap.samples.empty() || has_enough_samples(gap)) return;
  Key key = key_of(gap);
  const std::vector<Sample> samples = with_callers(gap.samples);
  do {
    auto& pool = pools_[key];
    for (const auto& [place, periods] : samples) {
      if (periods > 0) pool[{place.path, place.lacks_callers}] += periods;
    }
    if (pool.empty()) pools_.erase(key);
  } while (std::exchange(std::get<std::uint64_t>(key), 0) != 0);
}

PathId Gaps::holder_of(const Gap& gap, std::span<const Sample> samples) {
  std::optional<PathId> holder;
  const auto add = [&](PathId path) { holder = paths_.common(holder.value_or(path), path); };
  // A thread begins and ends in its outermost function.
  for (const auto& [end, other] : {std::pair(gap.from, gap.to), std::pair(gap.to, gap.from)}) {
    if (end.valid() || gap.construct.valid()) add(paths_.parent(end));
    if (!end.valid() && other.valid()) add(paths_.at_depth(paths_.parent(other), 1));
  }
  for (const Sample& sample : samples) {
    if (!sample.place.lacks_callers) add(sample.place.path);
  }
  if (holder && holder->valid() && regions::is_detail(paths_.region(*holder))) holder = paths_.parent(*holder);
  return holder.value_or(PathId());
}

Gaps::Split Gaps::split_in_order(const Gap& gap, std::vector<Sample> samples) {
  Split split{holder_of(gap, samples), {}};
  std::erase_if(samples, [](const Sample& sample) { return sample.periods == 0; });
  double sum = 0;
  for (const auto& [place, periods] : samples)
    split.parts.push_back({place.lacks_callers ? paths_.graft(split.holder, place.path) : place.path, sum += periods});
  for (Split::Part& part : split.parts) part.end /= sum;
  return split;
}

Gaps::Split Gaps::split_by_pool(const Gap& gap) {
  std::vector<Sample> samples;
  // Without samples of its own, it borrows from gaps of nearly its length, and then from those at other sites.
  for (const auto& [distance, sites] :
       {std::pair(0, gap.sites), {1, gap.sites}, {-1, gap.sites}, {2, gap.sites}, {-2, gap.sites}, {0, 0}}) {
    Key key = key_of(gap);
    std::get<int>(key) += distance;
    std::get<std::uint64_t>(key) = sites;
    const auto pool = pools_.find(key);
    if (pool == pools_.end()) continue;
    for (const auto& [place, periods] : pool->second) samples.push_back({{place.first, place.second}, periods});
    break;
  }
  const PathId holder = holder_of(gap, samples);
  if (samples.empty()) {
    // A name of its own tells a construct's time no better, and is not worth its records for microseconds.
    const bool is_bare = gap.construct.valid() || (holder.valid() && !gap.is_among_polls && gap.length < 32'768);
    return {holder, {{is_bare ? holder : own_region(gap, holder, OTF2_REGION_ROLE_CODE), 1}}};
  }
  for (Sample& sample : samples) {
    if (sample.place.lacks_callers) sample.place = {paths_.graft(holder, sample.place.path)};
  }
  // First comes what is near the call before, and last what is near the call after.
  const auto lateness = [&](PathId path) {
    return std::int64_t{paths_.depth(paths_.common(path, gap.to))} - paths_.depth(paths_.common(path, gap.from));
  };
  std::ranges::sort(
      samples,
      [&](PathId one, PathId other) {
        return lateness(one) != lateness(other) ? lateness(one) < lateness(other) : paths_.precedes(one, other);
      },
      [](const Sample& sample) { return sample.place.path; });
  return split_in_order(gap, std::move(samples));
}

PathId Gaps::fill(const Gap& gap, Cursor& cursor) {
  constexpr Nanoseconds shortest_slice = 50'000;
  constexpr Nanoseconds most_slices = 64;
  const Nanoseconds begin = cursor.time();
  if (has_enough_samples(gap)) {
    const Split split = split_in_order(gap, with_callers(gap.samples));
    for (const auto [path, end] : split.parts) {
      cursor.move_to(path);
      cursor.advance(begin + std::llround(end * static_cast<double>(gap.length)));
    }
    return split.holder;
  }

  const auto [known, is_new] = splits_.try_emplace(key_of(gap));
  Split& split = known->second;
  if (is_new) split = split_by_pool(gap);
  // Each slice goes to one function, which bounds the records. Steps of the golden ratio spread the error evenly.
  const Nanoseconds slices =
      split.parts.size() == 1 ? 1 : std::clamp<Nanoseconds>(gap.length / shortest_slice, 1, most_slices);
  split.offset += split.offset < 0.381966011250105 ? 0.618033988749895 : -0.381966011250105;
  auto part = split.parts.begin();
  for (Nanoseconds slice = 0; slice < slices; ++slice) {
    const double share = (static_cast<double>(slice) + split.offset) / static_cast<double>(slices);
    part = std::ranges::upper_bound(part, split.parts.end() - 1, share, {}, &Split::Part::end);
    cursor.move_to(part->path);
    cursor.advance(begin + gap.length * (slice + 1) / slices);
  }
  return split.holder;
}

PathId Gaps::last_function(const Gap& gap) {
  constexpr std::size_t last_second = 250;
  constexpr double nearly_all = 0.8;
  if (!has_enough_samples(gap)) return own_region(gap, holder_of(gap, {}), OTF2_REGION_ROLE_CODE);
  const Split split = split_in_order(gap, with_callers(gap.samples.last(std::min(last_second, gap.samples.size()))));
  std::map<PathId, double> shares;
  PathId found = split.holder;
  for (double begin = 0; const auto [leaf, end] : split.parts) {
    for (PathId path = leaf; path.valid(); path = paths_.parent(path)) {
      const bool holds_most = (shares[path] += end - begin) >= nearly_all && !regions::is_detail(paths_.region(path));
      if (holds_most && paths_.depth(path) > paths_.depth(found)) found = path;
    }
    begin = end;
  }
  return found;
}

PathId Gaps::idle(const Gap& gap) {
  const auto [known, is_new] = idle_.try_emplace(key_of(gap));
  if (is_new) known->second = own_region(gap, holder_of(gap, {}), OTF2_REGION_ROLE_THREAD_WAIT);
  return known->second;
}

PathId Gaps::own_region(const Gap& gap, PathId holder, OTF2_RegionRole role) {
  const auto name = [&](PathId call, std::uint32_t depth) {
    const std::string_view whole = paths_.region(paths_.at_depth(call, depth)).name;
    return without_namespaces(whole.substr(0, whole.find(" @")));
  };
  const std::uint32_t below = paths_.depth(holder) + 1;
  Region region =
      regions::of_gap(gap.from.valid() && gap.to.valid()
                          ? fmt::format("code between {} and {}", name(gap.from, below), name(gap.to, below))
                      : gap.from.valid() ? fmt::format("code after {}", name(gap.from, paths_.depth(gap.from)))
                      : gap.to.valid()   ? fmt::format("code before {}", name(gap.to, below))
                                         : "code");
  region.role = role;
  return paths_.child(holder, std::move(region));
}

}  // namespace scout::recorder
