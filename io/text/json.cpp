// scout.json.
#include "io/text/json.hpp"

#include "io/text/formats.hpp"
#include "scout/version.hpp"

namespace scout {
namespace {

using namespace json_text;

/// Keys may be added within a version, but none is removed or changes its meaning.
constexpr int json_format_version = 1;

Json efficiency_json(const Efficiency& efficiency) {
  const EfficiencyTimes& times = efficiency.times;
  Json json = overall_json(efficiency);
  json["mpi"] = factors_json(efficiency.mpi);
  json["openmp"] = null_or(efficiency.openmp, factors_json);
  json["offload"] = null_or(efficiency.offload, factors_json);
  json["is_estimate"] = efficiency.is_estimate;
  json["seconds"] = {{"window", times.window},
                     {"ideal_window", efficiency.transfer ? Json(times.ideal_window) : Json()},
                     {"mean_useful", times.mean_useful},
                     {"max_useful", times.max_useful},
                     {"mean_outside_mpi", times.mean_outside_mpi},
                     {"max_outside_mpi", times.max_outside_mpi}};
  return json;
}

Json correction_json(const Correction& correction) {
  return {{"violations", correction.violations},
          {"violations_left", correction.violations_left},
          {"largest_violation", correction.largest_violation},
          {"largest_shift", correction.largest_shift}};
}

Json defect_json(const Defect& defect) {
  return {
      {"name", defect.name}, {"count", defect.count}, {"first_place", defect.first_place}, {"meaning", defect.meaning}};
}

Json warning_json(const Warning& warning) {
  return {
      {"name", warning.name}, {"text", warning.text}, {"advice", warning.advice}, {"filter", null_or(warning.filter)}};
}

Json metrics_json(const Dimensions& dimensions, const std::vector<double>& totals) {
  Json json = Json::object();
  for (std::size_t id = 0; const MetricDefinition& metric : dimensions.metrics) {
    const double total = totals[id++];
    json[metric.name] = metric.is_integer && std::abs(total) < 0x1p63 ? Json(std::llround(total)) : Json(total);
  }
  return json;
}

Json place_json(const Dimensions& dimensions, const PathAndRanks& place) {
  const auto pair = [](RankRange range) { return std::array{range.first.index(), range.last.index()}; };
  Json json;
  json["call_path"] = dimensions.names_of(place.path);
  json["ranks"] = array_of(place.ranks, pair);
  return json;
}

Json waits_json(const Dimensions& dimensions, const std::vector<Wait>& waits) {
  return array_of(waits, [&](const Wait& wait) {
    Json json = place_json(dimensions, wait.place);
    json["metric"] = describe(wait.metric).name;
    json["name"] = wait.name;
    json["seconds"] = wait.seconds;
    return json;
  });
}

Json gain_json(const Gain& gain) {
  return {{"change", "The run was replayed as if " + gain.condition + '.'},
          {"seconds", gain.seconds},
          {"share", gain.share},
          {"cumulative_seconds", gain.cumulative_seconds},
          {"is_bound", gain.is_bound}};
}

Json findings_json(const Dimensions& dimensions, const std::vector<Finding>& findings) {
  return array_of(findings, [&](const Finding& finding) {
    Json json = {{"kind", name_of(finding.kind)},
                 {"title", finding.title},
                 {"detail", null_or(finding.detail)},
                 {"advice", finding.advice},
                 {"seconds", finding.seconds},
                 {"share", finding.share},
                 {"indirect_seconds", finding.indirect_seconds}};
    json["cause"] = place_json(dimensions, finding.cause);
    json["cause"]["source"] = null_or(finding.source);
    json["cause"]["path_count"] = std::max<std::size_t>(1, finding.paths.size());
    json["cause"]["is_estimate"] = !finding.sampled.empty() || is_estimate(dimensions.region_of(finding.cause.path));
    if (!finding.sampled.empty()) {
      json["cause"]["gap"] = dimensions.names_of(finding.cause.path);
      json["cause"]["call_path"] = finding.sampled[0].call_path;
      json["cause"]["sampled"] = array_of(finding.sampled, [](const SampledFunction& function) {
        return Json{{"call_path", function.call_path}, {"source", null_or(function.source)}, {"share", function.share}};
      });
    }
    json["gain"] = null_or(finding.gain, gain_json);
    json["symptoms"] = waits_json(dimensions, finding.symptoms);
    json["chain"] = waits_json(dimensions, finding.chain);
    return json;
  });
}

Json functions_json(const Dimensions& dimensions, std::span<const FunctionTime> functions) {
  constexpr std::size_t most = 20;
  return array_of(functions.first(std::min(most, functions.size())), [&](const FunctionTime& function) {
    return Json{{"call_path", dimensions.names_of(function.path)},
                {"source", null_or(function.source)},
                {"seconds", function.seconds},
                {"is_estimate", function.is_estimate}};
  });
}

Json focus_json(const Focus& focus, const FocusedPart& part) {
  const auto text = std::mem_fn(&Moment::text);
  return {{"from", null_or(focus.from, text)},
          {"to", null_or(focus.to, text)},
          {"within", null_or(focus.within)},
          {"measurement_switch", part.is_switched},
          {"begin", part.begin},
          {"end", part.end},
          {"seconds", part.seconds},
          {"intervals", part.intervals}};
}

Json main_part_json(const MainPart& part) {
  return {{"begin", part.begin}, {"end", part.end}, {"options", part.focus().options()}};
}

}  // namespace

std::string result_json(const Dimensions& dimensions, const Summary& summary, const Assessment& assessment) {
  Json json;
  json["format_version"] = json_format_version;
  json["scout_version"] = version();
  json["partial"] = summary.is_partial();
  json["damaged_files"] = summary.damaged_files;
  json["skipped"] = summary.skipped;
  json["focus"] = summary.part ? focus_json(summary.focus, *summary.part) : Json();
  json["main_part"] = null_or(summary.main_part, main_part_json);
  json["run"] = {{"ranks", dimensions.system.processes.size()},
                 {"locations", dimensions.system.locations.size()},
                 {"devices", assessment.efficiency ? assessment.efficiency->times.devices.count : 0},
                 {"events", summary.events > 0 ? Json(summary.events) : Json()},
                 {"duration", assessment.duration},
                 {"allocation", assessment.allocation},
                 {"waiting", assessment.has_waits ? Json(assessment.waiting) : Json()}};
  json["run"] = with_provenance(json["run"], summary.provenance);
  json["verdict"] = assessment.verdict;
  json["time"] = Json::object();
  for (const TimeShare& share : assessment.time) json["time"][share.name] = share.seconds;
  json["efficiency"] = null_or(assessment.efficiency, efficiency_json);
  json["metrics"] = metrics_json(dimensions, assessment.metric_totals);
  json["warnings"] = array_of(assessment.warnings, warning_json);
  json["defects"] = array_of(summary.defects, defect_json);
  json["correction"] = null_or(summary.correction, correction_json);
  json["findings"] = findings_json(dimensions, assessment.findings);
  json["minor_findings"] = findings_json(dimensions, assessment.minor_findings);
  json["functions"] = functions_json(dimensions, assessment.functions);
  json["waits"] = waits_json(dimensions, assessment.waits);

  // Indenting takes four lines for each range of ranks, and nobody reads thousands of those by eye.
  constexpr std::size_t readable = 1 << 16;
  std::string compact = text_of(json, -1);
  return compact.size() > readable ? std::move(compact) : text_of(json);
}

}  // namespace scout
