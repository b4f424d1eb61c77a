#include "insight/regression/comparison.hpp"

#include <fmt/format.h>

#include "insight/regression/circumstances.hpp"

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

/// What counts only if all runs have it. In some of them only, it would look like a change.
struct Extras {
  bool operator==(const Extras&) const = default;

  bool hidden_waits = true;
  bool samples = true;
};

/// Keeps of each report only its loads, and the details of those only for the first and the last run.
class Series {
 public:
  Series(std::size_t count, const ReadRun& read, Scaling scaling) : digests_(count) {
    result_.scaling = scaling;
    std::optional<RunFindings> earlier;
    for (std::size_t index = 0; index < count; ++index) {
      const bool needs_findings = index == 0 || (index + 1 == count && earlier && has_prediction(*earlier));
      Measurement run = read(index, needs_findings);
      std::optional<RunFindings> findings = needs_findings ? findings_of(run) : std::nullopt;
      if (earlier && findings) result_.realisation = realisation_of(*earlier, *findings);
      if (index == 0) earlier = std::move(findings);
      add(index, std::move(run));
    }
    for (std::size_t index = 0; index < count; ++index) {
      if (digests_[index].extras != common_) add(index, read(index, false));
    }
  }

  Comparison comparison() && {
    std::ranges::sort(digests_, {}, &Digest::place);
    for (Digest& digest : digests_) {
      digest.run.loads.resize(result_.tree.size());
      result_.runs.push_back(std::move(digest.run));
    }
    if (!have_same_size(result_.before(), result_.after())) result_.realisation.reset();
    if (digests_.front().part != digests_.back().part) result_.realisation.reset();
    level_loads();
    add_changes();
    add_scalability();
    add_notes();
    return std::move(result_);
  }

 private:
  using Place = std::tuple<std::size_t, std::size_t, std::size_t>;  ///< in the order of the runs

  struct Digest {
    Place place;
    Extras extras;
    ComparedRun run;
    std::string why_partial;
    std::vector<std::string> skipped;
    std::string part;  ///< empty for the whole run
  };

  struct End {
    Place place;
    RunLoads loads;
    std::vector<PathId> ids;  ///< of its paths, in the common tree
  };

  [[nodiscard]] bool is_pair() const { return digests_.size() == 2; }

  void add(std::size_t index, Measurement run) {
    common_.hidden_waits &= has_hidden_waits(run);
    common_.samples &= !run.samples.paths.empty();
    if (has_hidden_waits(run) && !common_.hidden_waits) forget_hidden_waits(run);
    if (!common_.samples) run.samples = {};

    End end{{0, 0, index}, loads_of(run, Grain::call_paths), {}};
    if (!is_pair()) end.place = {end.loads.threads, end.loads.ranks, index};
    end.ids = add_paths(result_.tree, end.loads.tree);
    std::vector<Load> loads(result_.tree.size());
    for (std::size_t path = 0; path < end.ids.size(); ++path) loads[end.ids[path]] = end.loads.entries[path].load;
    const RunFigures& figures = end.loads;
    digests_[index] = {end.place,
                       common_,
                       {figures, std::move(loads), {}},
                       why_partial(run),
                       run.summary.skipped,
                       run.summary.part ? part_name(run.summary.focus, run.summary.is_switched()) : ""};
    if (end.place <= first_.place) first_ = end;
    if (end.place >= last_.place) last_ = std::move(end);
  }

  /// Leaves in the loads only what all runs can tell.
  void level_loads() {
    std::vector<ComparedRun>& runs = result_.runs;
    const bool have_causes = std::ranges::all_of(runs, &RunFigures::has_causes);
    const bool have_waits = std::ranges::all_of(runs, &RunFigures::has_waits);
    for (std::size_t path = 0; path < result_.tree.size(); ++path) {
      // A profile has the waiting in its times. For the slowest thread of a trace, that sum is not known.
      const auto waits = [&](const ComparedRun& run) { return run.loads[path].waiting > 0; };
      const bool adds_waiting = !have_waits && std::ranges::any_of(runs, waits);
      for (ComparedRun& run : runs) {
        Load& load = run.loads[path];
        if (!have_causes) load.caused = 0;
        if (adds_waiting) load.slowest = load.mean += std::exchange(load.waiting, 0);
      }
    }
  }

  void add_changes() {
    const ComparedRun& before = result_.before();
    const ComparedRun& after = result_.after();
    const double ideal = ideal_factor(before, after, result_.scaling);
    std::vector<EntryPair> pairs(result_.tree.size());
    for (std::size_t path = 0; path < first_.ids.size(); ++path)
      pairs[first_.ids[path]].before = first_.loads.entries[path];
    for (std::size_t path = 0; path < last_.ids.size(); ++path)
      pairs[last_.ids[path]].after = last_.loads.entries[path];
    for (std::size_t path = 0; path < pairs.size(); ++path) {
      for (const auto& [key, part] : load_parts) pairs[path].before.load.*part = ideal * before.loads[path].*part;
      pairs[path].after.load = after.loads[path];
    }
    const ChangeQuery query{.tree = result_.tree,
                            .pairs = pairs,
                            .has_threads = before.threads > before.ranks || after.threads > after.ranks,
                            .only_growth = !is_pair() && !have_same_size(before, after),
                            .least = least_change * std::max(ideal * before.run_time, after.run_time),
                            .most = most_changes};
    result_.causes = changed_causes(query);
    result_.waits = changed_waits(query);
    result_.added = subtrees_of(last_.loads, last_.ids, first_.ids, result_.tree.size());
    result_.vanished = subtrees_of(first_.loads, first_.ids, last_.ids, result_.tree.size());
  }

  void add_scalability() {
    if (is_pair() && have_same_size(result_.before(), result_.after())) return;
    const bool grows = result_.before().threads <= result_.after().threads;
    const ComparedRun& smallest = grows ? result_.before() : result_.after();
    for (ComparedRun& run : result_.runs) run.scalability = scalability_of(run, smallest, result_.scaling);
    result_.limit = limit_of(grows ? result_.after() : result_.before(), smallest, result_.scaling);
  }

  void add_notes() {
    std::vector<std::string>& notes = result_.notes;
    std::vector<std::string_view> programs;
    for (const ComparedRun& run : result_.runs) {
      if (!run.program.empty() && std::ranges::count(programs, run.program) == 0) programs.emplace_back(run.program);
    }
    if (programs.size() > 1)
      notes.push_back(fmt::format("These are different programs: `{}`.", fmt::join(programs, "` and `")));
    for (const ComparedRun& run : result_.runs) {
      if (!run.has_waits) {
        notes.push_back(fmt::format("{} is a profile, so waiting counts as time in MPI in {} runs.", run.name,
                                    is_pair() ? "both" : "all"));
      } else if (!run.has_causes) {
        notes.push_back(fmt::format("{} has no root causes, so none are compared.", run.name));
      }
    }
    for (std::size_t index = 0; const Digest& digest : digests_) {
      const std::string& name = result_.runs[index++].name;
      if (!digest.part.empty()) notes.push_back(fmt::format("{} shows only {}.", name, digest.part));
      if (!digest.skipped.empty()) {
        notes.push_back(fmt::format("The analysis of {} skipped {}.", name, fmt::join(digest.skipped, ", ")));
      }
      if (digest.why_partial.empty()) continue;
      notes.insert(notes.begin(), fmt::format("{} is PARTIAL: {}.", name, digest.why_partial));
      result_.is_partial = true;
    }
    std::ranges::move(differing_circumstances_of(result_.runs), std::back_inserter(notes));
  }

  Comparison result_;
  std::vector<Digest> digests_;
  Extras common_;  ///< to the runs so far
  End first_{{SIZE_MAX, 0, 0}, {}, {}};
  End last_;
};

}  // namespace

Comparison compare(std::size_t count, const ReadRun& read, Scaling scaling) {
  return Series(count, read, scaling).comparison();
}

}  // namespace scout
