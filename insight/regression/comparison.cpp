#include "insight/regression/comparison.hpp"

#include <fmt/format.h>

namespace scout {
namespace {

constexpr std::size_t most_changes = 100;
constexpr double least_change = 0.001;  // of the run time

/// Adds the paths of a run to a tree, and returns their ids there.
std::vector<PathId> add_paths(NameTree& tree, const NameTree& paths) {
  std::vector<PathId> ids;
  for (PathId path{0}; path < paths.size(); ++path) {
    const PathId parent = paths.parent(path);
    ids.push_back(tree.child(parent.valid() ? ids[parent] : parent, paths.name(path)));
  }
  return ids;
}

/// The outermost paths of `loads` that the other run lacks.
std::vector<Subtree> subtrees_of(const RunLoads& loads, const std::vector<PathId>& ids,
                                 const std::vector<PathId>& others_ids, std::size_t all_paths) {
  constexpr double samples_beyond_chance = 10;
  std::vector<bool> is_shared(all_paths);
  for (const PathId path : others_ids) is_shared[path] = true;
  std::vector<double> seconds(ids.size());
  std::vector<Subtree> subtrees;
  for (std::size_t path = ids.size(); path-- > 0;) {
    const RunLoads::Entry& entry = loads.entries[path];
    const PathId parent = loads.tree.parent(PathId(path));
    seconds[path] += entry.load.mean + entry.load.waiting;
    if (parent.valid()) seconds[parent] += seconds[path];
    const bool is_outermost = !is_shared[ids[path]] && (!parent.valid() || is_shared[ids[parent]]);
    const double all_threads = seconds[path] * static_cast<double>(loads.threads);
    const bool is_chance = entry.is_sampled && all_threads < samples_beyond_chance * loads.sampling_period;
    if (is_outermost && !is_chance) subtrees.push_back({ids[path], seconds[path]});
  }
  keep_largest(subtrees, most_changes, &Subtree::seconds);
  return subtrees;
}

/// By how much a time of `from` would change if it scaled ideally to the size of `to`.
double ideal_factor(const RunLoads& from, const RunLoads& to, Scaling scaling) {
  return scaling == Scaling::weak ? 1 : static_cast<double>(from.threads) / static_cast<double>(to.threads);
}

Scalability scalability_of(const RunLoads& run, const RunLoads& reference, Scaling scaling) {
  const double ideal = ideal_factor(reference, run, scaling);
  const double computation = ideal * reference.efficiency->times.mean_useful / run.efficiency->times.mean_useful;
  const double work = ideal * static_cast<double>(run.threads) / static_cast<double>(reference.threads);
  return {.speedup = work * reference.efficiency->times.window / run.efficiency->times.window,
          .computation = computation,
          .global = computation * run.efficiency->overall.parallel};
}

void add_notes(Comparison& comparison, std::span<const Measurement> runs) {
  const RunLoads& before = comparison.before;
  const RunLoads& after = comparison.after;
  std::vector<std::string>& notes = comparison.notes;
  if (!before.program.empty() && !after.program.empty() && before.program != after.program) {
    notes.push_back(fmt::format("These are different programs: `{}` and `{}`.", before.program, after.program));
  }
  for (const RunLoads* run : {&before, &after}) {
    if (!run->has_waits) {
      notes.push_back(fmt::format("{} is a profile, so waiting counts as time in MPI in both runs.", run->name));
    } else if (!run->has_causes) {
      notes.push_back(fmt::format("{} has no root causes, so none are compared.", run->name));
    }
  }
  for (const Measurement& run : runs) {
    if (run.summary.part) {
      notes.push_back(
          fmt::format("{} shows only {}.", run.name, part_name(run.summary.focus, run.summary.is_switched())));
    }
    if (!run.summary.skipped.empty()) {
      notes.push_back(fmt::format("The analysis of {} skipped {}.", run.name, fmt::join(run.summary.skipped, ", ")));
    }
    if (const std::string reason = why_partial(run); !reason.empty()) {
      notes.insert(notes.begin(), fmt::format("{} is PARTIAL: {}.", run.name, reason));
      comparison.is_partial = true;
    }
  }
}

}  // namespace

Comparison compare(std::array<Measurement, 2> runs, Scaling scaling) {
  // Sampled functions in one run only would all look new.
  if (runs[0].samples.paths.empty() || runs[1].samples.paths.empty()) runs[0].samples = runs[1].samples = {};
  Comparison result;
  result.scaling = scaling;
  const RunLoads& before = result.before = loads_of(runs[0], Grain::call_paths);
  const RunLoads& after = result.after = loads_of(runs[1], Grain::call_paths);
  const std::vector<PathId> old_ids = add_paths(result.tree, before.tree);
  const std::vector<PathId> new_ids = add_paths(result.tree, after.tree);
  std::vector<EntryPair> pairs(result.tree.size());
  for (std::size_t path = 0; path < old_ids.size(); ++path) pairs[old_ids[path]].before = before.entries[path];
  for (std::size_t path = 0; path < new_ids.size(); ++path) pairs[new_ids[path]].after = after.entries[path];

  const double ideal = ideal_factor(before, after, scaling);
  for (EntryPair& pair : pairs) {
    for (const auto& [key, part] : load_parts) pair.before.load.*part *= ideal;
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
  result.added = subtrees_of(after, new_ids, old_ids, result.tree.size());
  result.vanished = subtrees_of(before, old_ids, new_ids, result.tree.size());

  if ((before.ranks != after.ranks || before.threads != after.threads) && before.efficiency && after.efficiency) {
    const RunLoads& reference = before.threads <= after.threads ? before : after;
    result.scalability = {scalability_of(before, reference, scaling), scalability_of(after, reference, scaling)};
  }
  add_notes(result, runs);
  return result;
}

}  // namespace scout
