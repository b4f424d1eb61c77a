// Learns a baseline, and holds a run against it.
#include <fmt/format.h>

#include "insight/regression/checks.hpp"
#include "insight/regression/circumstances.hpp"
#include "scout/error.hpp"

namespace scout {
namespace {

constexpr std::size_t most_functions = 200;
constexpr double least_function = 0.0005;  // of the run time

Noisy<double> over_runs(const auto& runs, auto quantity) {
  const auto count = static_cast<double>(runs.size());
  Noisy<double> result;
  for (const auto& run : runs) result.mean += run.*quantity / count;
  double squares = 0;
  for (const auto& run : runs) squares += (run.*quantity - result.mean) * (run.*quantity - result.mean);
  if (count > 1) result.deviation = std::sqrt(squares / (count - 1));
  return result;
}

double weight_of(const Load& load) { return std::max({load.slowest, load.waiting, load.caused}); }

Baseline average(std::span<const RunLoads> runs) {
  Baseline baseline{.program = runs[0].program,
                    .ranks = runs[0].ranks,
                    .threads = runs[0].threads,
                    .runs = runs.size(),
                    .has_hidden_waits = runs[0].has_hidden_waits,
                    .run_time = over_runs(runs, &RunLoads::run_time),
                    .waiting = over_runs(runs, &RunLoads::waiting),
                    .focus = runs[0].focus,
                    .provenance = runs[0].provenance};
  std::map<std::string_view, std::vector<Load>> loads;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (PathId path{0}; path < runs[run].tree.size(); ++path) {
      loads.try_emplace(runs[run].tree.name(path), runs.size()).first->second[run] = runs[run].entries[path].load;
    }
  }
  std::multimap<double, std::pair<std::string_view, Noisy<Load>>, std::greater<>> by_weight;
  for (const auto& [name, by_run] : loads) {
    Noisy<Load> load;
    for (const auto& [key, part] : load_parts) {
      const Noisy<double> value = over_runs(by_run, part);
      load.mean.*part = value.mean;
      load.deviation.*part = value.deviation;
    }
    by_weight.insert({weight_of(load.mean), {name, load}});
  }
  for (const auto& [weight, function] : by_weight) {
    const bool is_light = weight < least_function * baseline.run_time.mean && !baseline.functions.empty();
    if (is_light || baseline.functions.size() == most_functions) break;
    baseline.functions.emplace(function);
  }
  return baseline;
}

std::string size_of(std::size_t ranks, std::size_t threads) {
  return format_count(ranks, "rank") + (threads == ranks ? "" : " with " + format_count(threads, "thread"));
}

/// A trace that does not name its executable is known by its functions.
bool has_same_functions(const RunLoads& run, const Baseline& baseline) {
  double all = 0;
  double shared = 0;
  for (const auto& [name, load] : baseline.functions) all += load.mean.mean + load.mean.waiting;
  for (PathId path{0}; path < run.tree.size(); ++path) {
    const auto known = baseline.functions.find(run.tree.name(path));
    if (known != baseline.functions.end()) shared += known->second.mean.mean + known->second.mean.waiting;
  }
  return shared >= all / 2;
}

void require_comparable(const RunLoads& run, const Baseline& baseline, std::string_view other) {
  const auto refuse = [&](const std::string& reason) { throw Error(run.name + ' ' + reason, ExitStatus::usage); };
  if (!run.has_waits) refuse("is a profile, which does not show waiting. A baseline needs a trace");
  if (!run.has_causes) refuse("has no root causes. Analyse its trace with scout");
  if (run.has_hidden_waits != baseline.has_hidden_waits) {
    refuse(fmt::format("and {} do not count the same waits. Analyse the traces again with this scout", other));
  }
  const auto part_of = [](const Focus& focus) { return part_name(focus, !focus.ignores_switch); };
  if (part_of(run.focus) != part_of(baseline.focus)) {
    refuse(fmt::format("shows {}, but {} shows {}", part_of(run.focus), other, part_of(baseline.focus)));
  }
  if (!(run.run_time > 0)) refuse("has no measured time");
  if (run.program.empty() || baseline.program.empty()) {
    if (!has_same_functions(run, baseline)) {
      refuse(fmt::format("is a run of another program: it lacks most functions of {}", other));
    }
  } else if (run.program != baseline.program && run.executables != baseline.program) {  // as release 1.0 named it
    refuse(fmt::format("is a run of another program: `{}`, where {} has `{}`", run.program, other, baseline.program));
  }
  // `scout run` leaves out the threads that hardly ran, and release 1.0 all that called no MPI.
  const bool knows_all_threads = run.sampling_period == 0;
  if (run.ranks != baseline.ranks || (run.threads != baseline.threads && knows_all_threads)) {
    refuse(fmt::format("has {}, but {} has {}. To compare sizes, use scout diff", size_of(run.ranks, run.threads),
                       other, size_of(baseline.ranks, baseline.threads)));
  }
}

Check check_quantity(const std::string& name, double value, const Noisy<double>& usual, double allowed) {
  const double growth = value - usual.mean;
  return {"baseline", name, growth <= allowed,
          fmt::format("{}, {} {} than the baseline's {}; up to {} more is noise", format_seconds(value),
                      format_seconds(std::abs(growth)), growth < 0 ? "less" : "more", format_seconds(usual.mean),
                      format_seconds(allowed))};
}

/// The most that a function can have weighed if the baseline leaves it out.
double unlisted_weight(const Baseline& baseline) {
  if (baseline.functions.size() < most_functions) return least_function * baseline.run_time.mean;
  double lightest = HUGE_VAL;
  for (const auto& [name, load] : baseline.functions) lightest = std::min(lightest, weight_of(load.mean));
  return lightest;
}

void explain(Check& check, const RunLoads& run, const Baseline& baseline, double excess) {
  const double unlisted = unlisted_weight(baseline);
  std::vector<EntryPair> pairs(run.entries.size(), {{}, {}, {unlisted, unlisted, unlisted, unlisted}});
  for (PathId path{0}; path < pairs.size(); ++path) {
    pairs[path].after = run.entries[path];
    const auto known = baseline.functions.find(run.tree.name(path));
    if (known == baseline.functions.end()) continue;
    pairs[path].before.load = known->second.mean;
    for (const auto& [key, part] : load_parts) pairs[path].noise.*part = 2 * known->second.deviation.*part;
  }
  const ChangeQuery query{.tree = run.tree,
                          .pairs = pairs,
                          .has_threads = run.threads > run.ranks,
                          .only_growth = true,
                          .least = std::max(excess / 20, 3 * run.sampling_period),
                          .most = 3};
  check.causes = changed_causes(query);
  check.waits = changed_waits(query);
  for (std::vector<Change>* changes : {&check.causes, &check.waits}) {
    for (Change& change : *changes)
      change.path = check.tree.add(run.call_paths.names_of(run.entries[change.path].heaviest));
  }
}

}  // namespace

void require_complete(const Measurement& run) {
  if (const std::string reason = why_partial(run); !reason.empty()) {
    throw Error(fmt::format("{} is partial: {}", run.name, reason), ExitStatus::partial);
  }
  std::vector<std::string> skipped = run.summary.skipped;
  std::erase(skipped, "statistics");
  if (skipped.empty()) return;
  throw Error(fmt::format("the analysis of {} skipped {}. Analyse the trace again with the default options", run.name,
                          fmt::join(skipped, ", ")),
              ExitStatus::usage);
}

void require_focus(const Measurement& run, const Focus& focus, std::string_view asker) {
  const Summary& summary = run.summary;
  if (summary.shows(focus)) return;
  const bool wants_switch = !focus.ignores_switch && (summary.is_switched() || summary.focus.ignores_switch);
  throw Error(fmt::format("{} shows {}, but {} asks for {}. Give the experiment with its trace", run.name,
                          part_name(summary.focus, summary.is_switched()), asker, part_name(focus, wants_switch)),
              ExitStatus::usage);
}

Baseline learn_baseline(std::span<const RunLoads> runs) {
  const Baseline first = average(runs.first(1));
  for (const RunLoads& run : runs) require_comparable(run, first, runs[0].name);
  return average(runs);
}

double allowance(const Baseline& baseline, const Noisy<double>& quantity, std::optional<double> tolerance) {
  // Whatever delays a rank by chance makes the others wait, so the waiting is at least as noisy as the run time.
  const double deviation = std::max(quantity.deviation, baseline.run_time.deviation);
  // Of normally distributed runs, one in 200 exceeds the mean of five others by five of their standard deviations.
  // But one disturbed run among the five must not hide a large loss, so beyond a tenth of the run time three will do.
  const double noise = std::clamp(0.1 * baseline.run_time.mean, 3 * deviation, 5 * deviation);
  // A few runs can agree by luck, and one tells nothing of the noise.
  constexpr std::array by_runs{0.1, 0.05, 0.02, 0.01, 0.001};
  const double by_default = by_runs.at(std::min(baseline.runs, by_runs.size()) - 1);
  return std::max(noise, tolerance.value_or(by_default) * baseline.run_time.mean);
}

std::vector<Check> check_baseline(const Measurement& run, const Baseline& baseline, std::optional<double> tolerance) {
  const RunLoads loads = loads_of(run, Grain::functions);
  require_comparable(loads, baseline, "the baseline");
  std::vector checks{
      check_quantity("run time", loads.run_time, baseline.run_time, allowance(baseline, baseline.run_time, tolerance)),
      check_quantity("waiting", loads.waiting, baseline.waiting, allowance(baseline, baseline.waiting, tolerance))};
  const bool has_same_threads = loads.threads == baseline.threads;
  if (!has_same_threads) checks.pop_back();  // the waiting is a mean over them
  const double excess =
      std::max(loads.run_time - baseline.run_time.mean, has_same_threads ? loads.waiting - baseline.waiting.mean : 0);
  for (Check& check : checks) {
    if (!check.has_passed) explain(check, loads, baseline, excess);
  }
  const std::string day = baseline.provenance.date.substr(0, baseline.provenance.date.find('T'));
  checks.back().notes =
      differing_circumstances({{{baseline.provenance, day.empty() ? "the baseline" : "the baseline of " + day},
                                {loads.provenance, "this run"}}});
  if (!has_same_threads) {
    checks.back().notes.push_back(fmt::format("This run has {} and the baseline {}, so only the run time is checked.",
                                              format_count(loads.threads, "thread"), baseline.threads));
  }
  return checks;
}

}  // namespace scout
