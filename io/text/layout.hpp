// Paragraphs and tables that fit a screen.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace scout::layout {

inline constexpr std::size_t line_width = 100;

/// In characters, not bytes.
std::size_t width_of(std::string_view text);

/// The text starts beside the label and wraps below itself: after a word, or else within a path or a name.
std::string wrapped(std::string_view label, std::string_view text);

using Row = std::vector<std::string>;
/// The first column is aligned to the left, and the others to the right.
std::string table(const std::vector<Row>& rows);

}  // namespace scout::layout
