// Writes scout.html: one file that shows a result in a browser, offline.
#pragma once

#include <filesystem>

#include "insight/breakdown.hpp"
#include "insight/findings.hpp"
#include "model/views.hpp"

namespace scout {

struct PageContent {
  std::filesystem::path input;  ///< the anchor file or the report, whose directory names the page
  const Dimensions& dimensions;
  const Summary& summary;
  const Assessment& assessment;
  const Breakdown& breakdown;
  const Views* views = nullptr;  ///< only a trace has them
};

/// Under 10 MB, whatever the content.
std::string html_page(const PageContent& content);

}  // namespace scout
