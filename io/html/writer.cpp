#include "io/html/data.hpp"
#include "scout/version.hpp"

namespace scout {
namespace {

using namespace html;

/// The call paths that the page mentions outside the explorer.
std::vector<PathId> named_paths(const PageContent& content) {
  std::vector<PathId> paths;
  const auto add_waits = [&](const std::vector<Wait>& waits) {
    for (const Wait& wait : waits) paths.push_back(wait.place.path);
  };
  add_waits(content.assessment.waits);
  for (const auto* findings : {&content.assessment.findings, &content.assessment.minor_findings}) {
    for (const Finding& finding : *findings) {
      paths.push_back(finding.cause.path);
      add_waits(finding.symptoms);
      add_waits(finding.chain);
    }
  }
  if (content.views) {
    for (const Details::Call& call : content.views->details.calls) paths.insert(paths.end(), {call.path, call.before});
  }
  std::erase(paths, PathId());
  return paths;
}

template <class Row>
Json stretches_json(Block& block, const std::vector<Row>& rows) {
  Json json;
  json["rank"] = block.column<std::int32_t>(rows, &Row::rank);
  json["begin"] = block.column<double>(rows, &Row::begin);
  json["end"] = block.column<double>(rows, &Row::end);
  return json;
}

Json calls_json(Block& block, const std::vector<Details::Call>& calls, const ShownPaths& shown) {
  using Call = Details::Call;
  Json json = stretches_json(block, calls);
  json["waiting"] = block.column<float>(calls, &Call::waiting);
  json["path"] = block.column<std::int16_t>(calls, [&](const Call& call) { return shown.number_of(call.path); });
  json["before"] = block.column<std::int16_t>(calls, [&](const Call& call) { return shown.number_of(call.before); });
  json["beforeShare"] = block.column<std::uint8_t>(calls, [](const Call& call) { return call.before_share * 255; });
  return json;
}

Json messages_json(Block& block, const std::vector<Details::Message>& messages) {
  using Message = Details::Message;
  Json json;
  json["from"] = block.column<std::int32_t>(messages, &Message::from);
  json["to"] = block.column<std::int32_t>(messages, &Message::to);
  json["sent"] = block.column<double>(messages, &Message::sent);
  json["received"] = block.column<double>(messages, &Message::received);
  return json;
}

Json instance_json(Block& block, const Details::Wait& wait, const ShownPaths& shown) {
  Json json;
  json["name"] = describe(wait.kind).name;
  json["path"] = shown.number_of(wait.path);
  json["rank"] = wait.rank.index();
  json["cause"] = wait.cause.index();
  json["begin"] = wait.begin;
  json["seconds"] = wait.seconds;
  json["from"] = wait.from;
  json["to"] = wait.to;
  json["ranks"] = block.column<std::int32_t>(wait.ranks);
  return json;
}

Json timeline_json(Block& block, const Views& views, const ShownPaths& shown) {
  const Details& details = views.details;
  Json json;
  json["begin"] = views.begin;
  json["started"] = views.started;
  json["end"] = views.end;
  json["bins"] = views.timeline.width;
  json["ranksEach"] = views.ranks_each;
  for (const auto share : {&TimeBin::computing, &TimeBin::mpi, &TimeBin::waiting, &TimeBin::critical}) {
    constexpr int step = TimeBin::whole / 255;
    const auto rounded = [&](const TimeBin& bin) { return std::min((bin.*share + step / 2) / step, 255); };
    json["shares"].push_back(block.column<std::uint8_t>(views.timeline.values, rounded));
  }
  json["isComplete"] = details.is_complete;
  json["strips"] = stretches_json(block, details.ranges);
  json["critical"] = stretches_json(block, details.critical);
  json["calls"] = calls_json(block, details.calls, shown);
  json["messages"] = messages_json(block, details.messages);
  json["waits"] = Json::array();
  for (const Details::Wait& wait : details.waits) json["waits"].push_back(instance_json(block, wait, shown));
  return json;
}

Json matrix_json(Block& block, const Views& views) {
  const std::vector<Flow>& flows = views.matrix.values;
  std::vector<std::size_t> cells;
  for (std::size_t cell = 0; cell < flows.size(); ++cell) {
    if (flows[cell].messages > 0 || flows[cell].waiting > 0) cells.push_back(cell);
  }
  const auto column = [&](double Flow::*measure) {
    return block.column<float>(cells, [&](std::size_t cell) { return flows[cell].*measure; });
  };
  Json json;
  json["ranksEach"] = views.ranks_each;
  json["cell"] = block.column<std::uint16_t>(cells);
  json["bytes"] = column(&Flow::bytes);
  json["messages"] = column(&Flow::messages);
  json["waiting"] = column(&Flow::waiting);
  return json;
}

}  // namespace

std::string html_page(const PageContent& content) {
  const ShownPaths shown(content.dimensions.tree, content.breakdown, named_paths(content));
  const System& system = content.dimensions.system;
  const Views* views = content.views;
  Block block;
  Json data;
  data["title"] = shortened(
      printable(std::filesystem::absolute(content.input).lexically_normal().parent_path().filename().string()));
  data["version"] = version();
  data["ranks"] = system.processes.size();
  data["threads"] = std::ranges::count(system.locations, false, &Location::is_accelerator);
  add_overview(data, content, shown);
  add_explorer(data, block, content, shown);
  data["timeline"] = views && views->end > views->begin ? timeline_json(block, *views, shown) : Json();
  data["matrix"] = views && system.processes.size() > 1 ? matrix_json(block, *views) : Json();

  std::string page(page_head);
  std::move(block).append_element(page, data);
  page += page_tail;
  return page;
}

}  // namespace scout
