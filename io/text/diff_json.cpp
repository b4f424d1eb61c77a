// What `scout diff --json` prints.
#include "io/text/formats.hpp"
#include "io/text/json.hpp"
#include "scout/version.hpp"

namespace scout {
namespace {

using namespace json_text;

/// Keys may be added within a version, but none is removed or changes its meaning.
constexpr int diff_format_version = 1;

Json scalability_json(const Scalability& of) {
  return {{"speedup", of.speedup}, {"computation", of.computation}, {"global", of.global}};
}

Json run_json(const ComparedRun& run) {
  const Json figures{{"name", run.name},
                     {"program", null_or(run.program)},
                     {"ranks", run.ranks},
                     {"threads", run.threads},
                     {"run_time", run.run_time},
                     {"waiting", run.has_waits ? Json(run.waiting) : Json()},
                     {"efficiency", null_or(run.efficiency, overall_json)},
                     {"scalability", null_or(run.scalability, scalability_json)}};
  return with_provenance(figures, run.provenance);
}

Json limit_json(const ScalingLimit& limit) {
  return {{"name", limit.name}, {"before", limit.before}, {"after", limit.after}};
}

Json load_json(const Load& load) {
  return {{"mean", load.mean}, {"slowest", load.slowest}, {"waiting", load.waiting}, {"caused", load.caused}};
}

Json changes_json(const Comparison& comparison, const std::vector<Change>& changes) {
  const NameTree& tree = comparison.tree;
  std::vector<PathId> paths;
  std::ranges::transform(changes, std::back_inserter(paths), &Change::path);
  return array_of(changes, [&](const Change& change) {
    const auto load_in = [&](const ComparedRun& run) { return load_json(run.loads[change.path]); };
    return Json{{"title", change.part == &Load::waiting ? wait_sentence(change, tree, paths) : change.title},
                {"call_path", tree.names_of(change.path)},
                {"rank", change.rank.valid() ? Json(change.rank.index()) : Json()},
                {"seconds", change.seconds},
                {"before", load_json(change.before)},
                {"after", load_json(change.after)},
                {"runs", array_of(comparison.runs, load_in)}};
  });
}

Json prediction_json(const Gain& gain) {
  return {{"seconds", gain.seconds}, {"cumulative_seconds", gain.cumulative_seconds}, {"is_bound", gain.is_bound}};
}

Json fate_json(const FindingChange& change) {
  constexpr std::array fates{"gone", "smaller", "remains", "appeared"};
  return {{"fate", fates.at(static_cast<std::size_t>(change.fate))},
          {"kind", name_of(change.finding.kind)},
          {"title", change.finding.title},
          {"call_path", change.finding.call_path},
          {"predicted", null_or(change.finding.gain, prediction_json)},
          {"remaining", null_or(change.remaining, prediction_json)}};
}

Json realisation_json(const Realisation& realisation) {
  return {{"seconds", realisation.gained},
          {"predicted_seconds", realisation.predicted},
          {"realised", null_or(realisation.share())},
          {"is_bound", realisation.is_bound},
          {"is_estimate", realisation.is_estimate},
          {"findings", array_of(realisation.findings, fate_json)}};
}

Json subtrees_json(const NameTree& tree, const std::vector<Subtree>& subtrees) {
  return array_of(subtrees, [&](const Subtree& each) {
    return Json{{"call_path", tree.names_of(each.path)}, {"seconds", each.seconds}};
  });
}

}  // namespace

std::string comparison_json(const Comparison& comparison) {
  return text_of({{"format_version", diff_format_version},
                  {"scout_version", version()},
                  {"scaling", comparison.scaling == Scaling::weak ? "weak" : "strong"},
                  {"before", run_json(comparison.before())},
                  {"after", run_json(comparison.after())},
                  {"runs", array_of(comparison.runs, run_json)},
                  {"limit", null_or(comparison.limit, limit_json)},
                  {"gain", null_or(comparison.realisation, realisation_json)},
                  {"causes", changes_json(comparison, comparison.causes)},
                  {"waits", changes_json(comparison, comparison.waits)},
                  {"new", subtrees_json(comparison.tree, comparison.added)},
                  {"vanished", subtrees_json(comparison.tree, comparison.vanished)},
                  {"notes", comparison.notes}});
}

}  // namespace scout
