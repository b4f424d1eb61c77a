// Ranks and words the differences between two lists of loads, for both the diff and the check.
#include <fmt/format.h>

#include "insight/regression/comparison.hpp"

namespace scout {
namespace {

using Part = double Load::*;

double growth(const EntryPair& pair, Part part) { return pair.after.load.*part - pair.before.load.*part; }

/// The size of a difference, if it is beyond the noise and of the sign that the query asks for.
double weight(const ChangeQuery& query, const EntryPair& pair, Part part) {
  const double difference = query.only_growth ? growth(pair, part) : std::abs(growth(pair, part));
  return difference > pair.noise.*part ? difference : 0;
}

/// A change of one rank shows in the slowest time. If that rank is not the slowest, it shows in the mean, diluted, and
/// in the waiting that it causes. That alone proves nothing, as delay costs shift whenever another cause changes.
Part telling_part(const ChangeQuery& query, const EntryPair& pair) {
  const auto of = [&](Part part) { return weight(query, pair, part); };
  const Part time = of(&Load::slowest) > 1.5 * of(&Load::mean) ? &Load::slowest : &Load::mean;
  const bool agrees = growth(pair, &Load::caused) > 0 && growth(pair, &Load::mean) > pair.noise.mean;
  return agrees && of(&Load::caused) > 3 * of(time) ? &Load::caused : time;
}

std::string from_to(const EntryPair& pair, Part part) {
  return fmt::format("{} -> {}", format_seconds(pair.before.load.*part), format_seconds(pair.after.load.*part));
}

std::string amount(const EntryPair& pair, Part part) {
  const double seconds = std::abs(growth(pair, part));
  const double before = pair.before.load.*part;
  if (seconds >= 10 * before) return format_seconds(seconds);
  return fmt::format("{} ({})", format_seconds(seconds), format_percent(seconds / before));
}

Change change_of(const ChangeQuery& query, PathId path, Part part) {
  const EntryPair& pair = query.pairs[path];
  Change change;
  change.path = path;
  change.before = pair.before.load;
  change.after = pair.after.load;
  change.part = part;
  change.seconds = growth(pair, part);
  change.source = pair.after.source.empty() ? pair.before.source : pair.after.source;
  return change;
}

Change describe_cause(const ChangeQuery& query, PathId path, Part part) {
  const EntryPair& pair = query.pairs[path];
  const std::string_view peer = query.has_threads ? "thread" : "rank";
  Change change = change_of(query, path, part);
  const bool has_grown = change.seconds > 0;
  if (part == &Load::slowest) change.rank = (has_grown ? pair.after : pair.before).slowest_rank;
  if (part == &Load::caused) change.rank = pair.after.causing_rank;
  const std::string ranks = change.rank.valid() ? fmt::format("on rank {}", change.rank.index()) : "on average";
  const std::string subject = quoted_name(query.tree.name(path));
  change.title = part == &Load::caused ? fmt::format("{} {} causes {} more waiting", subject, ranks, amount(pair, part))
                                       : fmt::format("{} takes {} {} {}", subject, amount(pair, part),
                                                     has_grown ? "longer" : "less", ranks);
  change.details.push_back(fmt::format("{} on the slowest {}, {} on average", from_to(pair, &Load::slowest), peer,
                                       from_to(pair, &Load::mean)));
  if (pair.after.is_rest_of_gap) {
    change.details.emplace_back("No sample fell in this time: it is mostly I/O, sleep, or other jobs on the core");
  }
  if (std::abs(growth(pair, &Load::caused)) >= 0.05 * std::abs(change.seconds)) {
    change.details.push_back(fmt::format("{} of waiting caused, per {}", from_to(pair, &Load::caused), peer));
  }
  return change;
}

Change describe_wait(const ChangeQuery& query, PathId path, Part part) {
  const EntryPair& pair = query.pairs[path];
  Change change = change_of(query, path, part);
  change.title = (change.seconds > 0 ? pair.after : pair.before).wait_name;
  change.details.push_back(from_to(pair, part));
  return change;
}

std::vector<Change> largest_changes(const ChangeQuery& query, auto part_of, auto describe) {
  std::vector<std::pair<double, PathId>> weights;
  for (PathId path{0}; path < query.pairs.size(); ++path) {
    const double size = weight(query, query.pairs[path], part_of(query.pairs[path]));
    if (size > query.least) weights.emplace_back(size, path);
  }
  keep_largest(weights, query.most, &std::pair<double, PathId>::first);
  std::vector<Change> changes;
  changes.reserve(weights.size());
  for (const auto& [size, path] : weights) changes.push_back(describe(query, path, part_of(query.pairs[path])));
  return changes;
}

}  // namespace

std::string place_of(const Change& change, const NameTree& tree, std::span<const PathId> rivals) {
  return tree.format(change.path, rivals) + (change.source.empty() ? "" : fmt::format(" ({})", change.source));
}

std::string wait_sentence(const Change& wait, const NameTree& tree, std::span<const PathId> rivals) {
  return fmt::format("{} in {}: {}", wait.title, place_of(wait, tree, rivals), wait.details.front());
}

std::vector<Change> changed_causes(const ChangeQuery& query) {
  const auto telling = [&](const EntryPair& pair) { return telling_part(query, pair); };
  std::vector<Change> changes = largest_changes(query, telling, describe_cause);
  if (!changes.empty() || !query.only_growth) return changes;
  // Nothing is slower. If there is more waiting all the same, some ranks have become faster and others have not.
  return largest_changes(
      query, [](const EntryPair&) { return &Load::caused; }, describe_cause);
}

std::vector<Change> changed_waits(const ChangeQuery& query) {
  return largest_changes(
      query, [](const EntryPair&) { return &Load::waiting; }, describe_wait);
}

}  // namespace scout
