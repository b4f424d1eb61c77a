// The findings, the efficiencies, and the state of the trace.
#include "io/html/data.hpp"

namespace scout::html {
namespace {

/// The first few rows, which are the ones that matter.
Json first_rows(const auto& rows, auto to_json, std::size_t most = 12) {
  Json json = Json::array();
  for (const auto& row : std::span(rows).first(std::min(rows.size(), most))) json.push_back(to_json(row));
  return json;
}

Json waits_json(const std::vector<Wait>& waits, const Dimensions& dimensions, const ShownPaths& shown) {
  return first_rows(waits, [&](const Wait& wait) {
    Json json;
    json["name"] = wait.name;
    json["metric"] = describe(wait.metric).name;
    json["path"] = shown.number_of(wait.place.path);
    json["ranks"] = format_ranks(dimensions, wait.place);
    json["seconds"] = wait.seconds;
    return json;
  });
}

Json findings_json(Block& block, const std::vector<Finding>& findings, const PageContent& content,
                   const ShownPaths& shown) {
  return first_rows(findings, [&](const Finding& finding) {
    Json json;
    json["title"] = shortened(finding.title);
    json["detail"] = shortened(finding.detail);
    json["advice"] = shortened(finding.advice);
    json["path"] = shown.number_of(finding.cause.path);
    json["ranks"] = format_ranks(content.dimensions, finding.cause);
    json["source"] = shortened(finding.source);
    json["sampled"] = first_rows(
        finding.sampled,
        [](const SampledFunction& function) {
          return Json{{"trail", format_path(function.call_path)},
                      {"name", shortened(function.call_path.back(), 200)},
                      {"share", function.share}};
        },
        3);
    json["seconds"] = finding.seconds;
    json["share"] = finding.share;
    json["indirectSeconds"] = finding.indirect_seconds;
    json["isBound"] = finding.kind == FindingKind::imbalance;
    json["isOfDevices"] = is_of_devices(finding.kind);
    json["isEstimate"] = is_estimate(content.dimensions.region_of(finding.cause.path));
    json["cells"] = finding_cells(block, finding, content, shown);
    json["causes"] = first_rows(
        finding.cause.ranks,
        [](RankRange ranks) {
          return Json::array({ranks.first.index(), ranks.last.index()});
        },
        64);
    const std::optional<Gain>& gain = finding.gain;
    json["gain"] =
        gain ? Json{{"text", gain->sentence()}, {"share", gain->share}, {"isBound", gain->is_bound}} : Json();
    json["symptoms"] = waits_json(finding.symptoms, content.dimensions, shown);
    json["chain"] = waits_json(finding.chain, content.dimensions, shown);
    return json;
  });
}

Json efficiency_json(const Efficiency& efficiency) {
  Json json;
  json["isEstimate"] = efficiency.is_estimate;
  bool is_judged = true;
  const auto add = [&](int level, const char* title, std::optional<double> value, const char* meaning) {
    if (!value) return;
    json["factors"].push_back(
        {{"level", level}, {"title", title}, {"value", *value}, {"meaning", meaning}, {"isJudged", is_judged}});
  };
  if (const auto& device = efficiency.device) {
    add(0, "Device efficiency", device->parallel, "The share of the time in which the devices compute.");
    add(1, "Load balance", device->load_balance, "The mean work of a device, over that of the busiest.");
    add(1, "Communication", device->communication, "What copies that overlap no kernel leave.");
    add(1, "Orchestration", device->orchestration, "The share of the time in which the busiest device has work.");
    is_judged = false;  // a host that waits for a busy device is doing its job
  }
  const bool is_split = efficiency.openmp || efficiency.offload;
  const int level = is_split ? 2 : 1;
  add(0, efficiency.device ? "Efficiency of the hosts" : "Parallel efficiency", efficiency.overall.parallel,
      "The share of the time that goes into computation.");
  if (is_split) add(1, "MPI", efficiency.mpi.parallel, "The share of the time that ranks are outside MPI.");
  add(level, "Load balance", efficiency.mpi.load_balance, "The mean work of a rank, over that of the busiest.");
  add(level, "Communication", efficiency.mpi.communication, "The share of the time that the busiest rank works.");
  add(level + 1, "Serialisation", efficiency.serialisation, "What ranks that take turns leave, on an ideal network.");
  add(level + 1, "Transfer", efficiency.transfer, "The run's time on an ideal network, over its real time.");
  if (efficiency.offload)
    add(1, "Offload", efficiency.offload->parallel, "The share of the time outside MPI that is not spent in the API.");
  if (const auto& threads = efficiency.openmp) {
    add(1, "OpenMP", threads->parallel, "The share of the time outside MPI in which the threads compute.");
    add(2, "Load balance", threads->load_balance, "How evenly the threads of a rank share its work.");
    add(2, "Synchronisation", threads->communication, "What the OpenMP runtime and its barriers leave.");
  }
  return json;
}

Json assessment_json(Block& block, const PageContent& content, const ShownPaths& shown) {
  const Assessment& assessment = content.assessment;
  Json json;
  json["verdict"] = shortened(assessment.verdict);
  json["isProfile"] = !assessment.has_waits;
  json["duration"] = assessment.duration;
  json["allocation"] = assessment.allocation;
  json["time"] = first_rows(assessment.time, [](const TimeShare& part) {
    return Json{{"name", part.name}, {"title", part.title}, {"seconds", part.seconds}};
  });
  json["waits"] = waits_json(assessment.waits, content.dimensions, shown);
  json["findings"] = findings_json(block, assessment.findings, content, shown);
  json["minorFindings"] = findings_json(block, assessment.minor_findings, content, shown);
  json["warnings"] = first_rows(assessment.warnings, [](const Warning& warning) {
    return Json{{"text", shortened(warning.text)},
                {"advice", shortened(warning.advice)},
                {"filter", shortened(warning.filter, 20'000)}};
  });
  json["efficiency"] = assessment.efficiency ? efficiency_json(*assessment.efficiency) : Json();
  return json;
}

}  // namespace

void add_overview(Json& page, Block& block, const PageContent& content, const ShownPaths& shown) {
  const Summary& summary = content.summary;
  const auto text = [](const std::string& name) { return shortened(name, 200); };
  const auto defect_json = [](const Defect& defect) {
    return Json{{"title", shortened(defect.title)},
                {"count", defect.count},
                {"place", shortened(defect.first_place)},
                {"meaning", shortened(defect.meaning)}};
  };
  page["events"] = summary.events;
  for (const auto& [key, part] : provenance_parts)
    page["provenance"][std::string(key)] = shortened(summary.provenance.*part, 2100);
  page["whyPartial"] = text(summary.why_partial());
  page["focus"] = shortened(summary.about_part());
  page["intervals"] = summary.part ? summary.part->intervals : 1;
  page["skipped"] = first_rows(summary.skipped, text);
  page["defects"] = first_rows(summary.defects, defect_json, defect_kind_count);
  page["correction"] = nullptr;
  if (const auto& correction = summary.correction) {
    page["correction"] = {{"violations", correction->violations},
                          {"left", correction->violations_left},
                          {"largestShift", correction->largest_shift}};
  }
  page["assessment"] = assessment_json(block, content, shown);
}

}  // namespace scout::html
