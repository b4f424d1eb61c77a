// What `scout diff --json` prints.
#include "io/text/formats.hpp"
#include "io/text/json.hpp"
#include "scout/version.hpp"

namespace scout {
namespace {

using namespace json_text;

/// Keys may be added within a version, but none is removed or changes its meaning.
constexpr int diff_format_version = 1;

Json run_json(const RunLoads& run) {
  return {{"name", run.name},
          {"program", null_or(run.program)},
          {"ranks", run.ranks},
          {"threads", run.threads},
          {"run_time", run.run_time},
          {"waiting", run.has_waits ? Json(run.waiting) : Json()},
          {"efficiency", null_or(run.efficiency, overall_json)},
          {"scalability", nullptr}};
}

Json scalability_json(const Scalability& of) {
  return {{"speedup", of.speedup}, {"computation", of.computation}, {"global", of.global}};
}

Json load_json(const Load& load) {
  return {{"mean", load.mean}, {"slowest", load.slowest}, {"waiting", load.waiting}, {"caused", load.caused}};
}

Json changes_json(const NameTree& tree, const std::vector<Change>& changes, bool are_waits) {
  std::vector<PathId> paths;
  std::ranges::transform(changes, std::back_inserter(paths), &Change::path);
  return array_of(changes, [&](const Change& change) {
    return Json{{"title", are_waits ? wait_sentence(change, tree, paths) : change.title},
                {"call_path", tree.names_of(change.path)},
                {"rank", change.rank.valid() ? Json(change.rank.index()) : Json()},
                {"seconds", change.seconds},
                {"before", load_json(change.before)},
                {"after", load_json(change.after)}};
  });
}

Json subtrees_json(const NameTree& tree, const std::vector<Subtree>& subtrees) {
  return array_of(subtrees, [&](const Subtree& each) {
    return Json{{"call_path", tree.names_of(each.path)}, {"seconds", each.seconds}};
  });
}

}  // namespace

std::string comparison_json(const Comparison& comparison) {
  Json json = {{"format_version", diff_format_version},
               {"scout_version", version()},
               {"scaling", comparison.scaling == Scaling::weak ? "weak" : "strong"},
               {"before", run_json(comparison.before)},
               {"after", run_json(comparison.after)},
               {"causes", changes_json(comparison.tree, comparison.causes, false)},
               {"waits", changes_json(comparison.tree, comparison.waits, true)},
               {"new", subtrees_json(comparison.tree, comparison.added)},
               {"vanished", subtrees_json(comparison.tree, comparison.vanished)},
               {"notes", comparison.notes}};
  if (const auto& scalability = comparison.scalability) {
    json["before"]["scalability"] = scalability_json(scalability->front());
    json["after"]["scalability"] = scalability_json(scalability->back());
  }
  return text_of(json);
}

}  // namespace scout
