#include "insight/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "insight/regression/changes.hpp"

namespace scout {
namespace {

using namespace insight;

constexpr std::size_t most_changes = 100;
constexpr double least_change = 0.001;  // of the run time

/// Adds the paths of an outline to a tree, and returns their ids there.
std::vector<PathId> graft(NameTree& tree, const NameTree& paths) {
  std::vector<PathId> ids;
  for (PathId path{0}; path < paths.size(); ++path) {
    const PathId parent = paths.parent(path);
    ids.push_back(tree.child(parent.valid() ? ids[parent] : parent, paths.name(path)));
  }
  return ids;
}

/// The outermost paths of `outline` that the other run lacks.
std::vector<Branch> branches_of(const Outline& outline, const std::vector<PathId>& ids,
                                const std::vector<PathId>& others_ids, std::size_t all_paths) {
  constexpr double samples_beyond_chance = 10;
  std::vector<bool> is_shared(all_paths);
  for (const PathId path : others_ids) is_shared[path] = true;
  std::vector<double> seconds(ids.size());
  std::vector<Branch> branches;
  for (std::size_t path = ids.size(); path-- > 0;) {
    const Outline::Entry& entry = outline.entries[path];
    const PathId parent = outline.tree.parent(PathId(path));
    seconds[path] += entry.load.mean + entry.load.waiting;
    if (parent.valid()) seconds[parent] += seconds[path];
    const bool is_outermost = !is_shared[ids[path]] && (!parent.valid() || is_shared[ids[parent]]);
    const double all_threads = seconds[path] * static_cast<double>(outline.threads);
    const bool is_chance = entry.is_sampled && all_threads < samples_beyond_chance * outline.sampling_period;
    if (is_outermost && !is_chance) branches.push_back({ids[path], seconds[path]});
  }
  std::ranges::stable_sort(branches, std::greater(), &Branch::seconds);
  branches.resize(std::min(branches.size(), most_changes));
  return branches;
}

/// By how much a time of `from` would change if it scaled ideally to the size of `to`.
double ideal_factor(const Outline& from, const Outline& to, Scaling scaling) {
  return scaling == Scaling::weak ? 1 : static_cast<double>(from.threads) / static_cast<double>(to.threads);
}

Scalability scalability_of(const Outline& run, const Outline& reference, Scaling scaling) {
  const double ideal = ideal_factor(reference, run, scaling);
  const double computation = ideal * reference.efficiency->times.mean_useful / run.efficiency->times.mean_useful;
  const double work = ideal * static_cast<double>(run.threads) / static_cast<double>(reference.threads);
  return {.speedup = work * reference.efficiency->times.window / run.efficiency->times.window,
          .computation = computation,
          .global = computation * run.efficiency->overall.parallel};
}

std::vector<std::string> notes_on(const Outline& before, const Outline& after) {
  std::vector<std::string> notes;
  if (!before.program.empty() && !after.program.empty() && before.program != after.program) {
    notes.push_back(fmt::format("These are different programs: `{}` and `{}`.", before.program, after.program));
  }
  for (const Outline* run : {&before, &after}) {
    if (!run->has_waits) {
      notes.push_back(fmt::format("{} is a profile, so waiting counts as time in MPI in both runs.", run->name));
    } else if (!run->has_causes) {
      notes.push_back(fmt::format("{} has no root causes, so none are compared.", run->name));
    }
  }
  return notes;
}

}  // namespace

Comparison compare(Outline before, Outline after, Scaling scaling) {
  Comparison result;
  const std::vector<PathId> old_ids = graft(result.tree, before.tree);
  const std::vector<PathId> new_ids = graft(result.tree, after.tree);
  std::vector<Counterparts> pairs(result.tree.size());
  for (std::size_t path = 0; path < old_ids.size(); ++path) pairs[old_ids[path]].before = before.entries[path];
  for (std::size_t path = 0; path < new_ids.size(); ++path) pairs[new_ids[path]].after = after.entries[path];

  const double ideal = ideal_factor(before, after, scaling);
  for (Counterparts& pair : pairs) {
    for (const auto part : load_parts) pair.before.load.*part *= ideal;
    // A profile has the waiting in its times. For the slowest thread of a trace, that sum is not known.
    const bool has_hidden_waits =
        before.has_waits != after.has_waits && pair.before.load.waiting + pair.after.load.waiting > 0;
    for (Load* load : {&pair.before.load, &pair.after.load}) {
      if (!before.has_causes || !after.has_causes) load->caused = 0;
      if (has_hidden_waits) load->slowest = load->mean += std::exchange(load->waiting, 0);
    }
  }
  const ChangeQuery query{.tree = result.tree,
                          .pairs = pairs,
                          .has_threads = before.threads > before.ranks || after.threads > after.ranks,
                          .least = least_change * std::max(ideal * before.run_time, after.run_time),
                          .most = most_changes};
  result.causes = changed_causes(query);
  result.waits = changed_waits(query);
  result.added = branches_of(after, new_ids, old_ids, result.tree.size());
  result.vanished = branches_of(before, old_ids, new_ids, result.tree.size());

  if ((before.ranks != after.ranks || before.threads != after.threads) && before.efficiency && after.efficiency) {
    const Outline& reference = before.threads <= after.threads ? before : after;
    result.scalability = {scalability_of(before, reference, scaling), scalability_of(after, reference, scaling)};
  }
  result.notes = notes_on(before, after);
  result.scaling = scaling;
  result.before = std::move(before);
  result.after = std::move(after);
  return result;
}

}  // namespace scout
