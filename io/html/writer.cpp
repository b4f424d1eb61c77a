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
    for (const SingleWait& wait : content.views->worst_waits) paths.push_back(wait.path);
    const std::span<const PathId> drawn = content.views->track_paths;
    std::ranges::copy(drawn.first(std::min(drawn.size(), ShownPaths::most_paths / 2)), std::back_inserter(paths));
  }
  std::erase(paths, PathId());
  return paths;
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
  add_overview(data, block, content, shown);
  add_explorer(data, block, content, shown);
  data["matrix"] = data["timeline"] = nullptr;
  if (views && system.processes.size() > 1) add_matrix(data, block, *views);
  constexpr std::size_t most_bytes = 9'990'000;
  const std::size_t room = (most_bytes - page_head.size() - page_tail.size()) / 4 * 3;
  if (views && views->end > views->begin) add_timeline(data, block, content, shown, room);

  std::string page(page_head);
  std::move(block).append_element(page, data);
  page += page_tail;
  return page;
}

}  // namespace scout
