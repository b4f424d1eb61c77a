// The parts of the page's data. Each adds its keys of page/schema.d.ts.
#pragma once

#include <string_view>

#include "io/html/block.hpp"
#include "io/html/shown_paths.hpp"
#include "io/html/writer.hpp"

namespace scout::html {

void add_explorer(Json& page, Block& block, const PageContent& content, const ShownPaths& shown);
void add_overview(Json& page, const PageContent& content, const ShownPaths& shown);

/// The sources in page/, joined by the build: what comes before the data, and after it.
extern const std::string_view page_head;
extern const std::string_view page_tail;

}  // namespace scout::html
