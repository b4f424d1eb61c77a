// What `scout diff --json` prints. docs/regression.md has its schema.
#include <nlohmann/json.hpp>

#include "io/regression.hpp"
#include "scout/version.hpp"

namespace scout {
namespace {

using Json = nlohmann::ordered_json;

/// Keys may be added within a version, but none is removed or changes its meaning.
constexpr int diff_format_version = 1;

Json number_or_null(std::optional<double> value) { return value ? Json(*value) : Json(); }

Json run_json(const RunLoads& run, const Scalability* scalability) {
  Json json = {{"name", run.name},         {"program", run.program.empty() ? Json() : Json(run.program)},
               {"ranks", run.ranks},       {"threads", run.threads},
               {"run_time", run.run_time}, {"waiting", run.has_waits ? Json(run.waiting) : Json()},
               {"efficiency", nullptr},    {"scalability", nullptr}};
  if (const std::optional<Efficiency>& efficiency = run.efficiency) {
    json["efficiency"] = {{"parallel", efficiency->overall.parallel},
                          {"load_balance", efficiency->overall.load_balance},
                          {"communication", efficiency->overall.communication},
                          {"serialisation", number_or_null(efficiency->serialisation)},
                          {"transfer", number_or_null(efficiency->transfer)}};
  }
  if (scalability != nullptr) {
    json["scalability"] = {
        {"speedup", scalability->speedup}, {"computation", scalability->computation}, {"global", scalability->global}};
  }
  return json;
}

Json load_json(const Load& load) {
  return {{"mean", load.mean}, {"slowest", load.slowest}, {"waiting", load.waiting}, {"caused", load.caused}};
}

Json changes_json(const NameTree& tree, const std::vector<Change>& changes) {
  Json json = Json::array();
  for (const Change& change : changes) {
    json.push_back({{"title", change.title},
                    {"call_path", tree.names_of(change.path)},
                    {"rank", change.rank.valid() ? Json(change.rank.index()) : Json()},
                    {"seconds", change.seconds},
                    {"before", load_json(change.before)},
                    {"after", load_json(change.after)}});
  }
  return json;
}

Json subtrees_json(const NameTree& tree, const std::vector<Subtree>& subtrees) {
  Json json = Json::array();
  for (const auto [path, seconds] : subtrees)
    json.push_back({{"call_path", tree.names_of(path)}, {"seconds", seconds}});
  return json;
}

}  // namespace

std::string comparison_json(const Comparison& comparison) {
  const auto& scalability = comparison.scalability;
  const Json json = {{"format_version", diff_format_version},
                     {"scout_version", version()},
                     {"scaling", comparison.scaling == Scaling::weak ? "weak" : "strong"},
                     {"before", run_json(comparison.before, scalability ? &scalability->front() : nullptr)},
                     {"after", run_json(comparison.after, scalability ? &scalability->back() : nullptr)},
                     {"causes", changes_json(comparison.tree, comparison.causes)},
                     {"waits", changes_json(comparison.tree, comparison.waits)},
                     {"new", subtrees_json(comparison.tree, comparison.added)},
                     {"vanished", subtrees_json(comparison.tree, comparison.vanished)},
                     {"notes", comparison.notes}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace scout
