#include "io/text/layout.hpp"

#include <algorithm>

#include "insight/names.hpp"

namespace scout::layout {

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

std::string wrapped(std::string_view label, std::string_view text) {
  const std::size_t room = line_width - label.size();
  std::string lines(label);
  while (width_of(text) > room) {
    std::string_view line = first_characters(text, room);
    // A path that no line has room for may as well start on this one.
    const std::size_t space = text.rfind(' ', room);
    const bool next_fits = std::min(text.find(' ', room), text.size()) - (space + 1) <= room;
    const std::size_t last = next_fits ? space : line.find_last_of(" /");
    if (last != text.npos) line = text.substr(0, text[last] == '/' ? last + 1 : last);
    lines.append(line).append("\n").append(label.size(), ' ');
    text.remove_prefix(line.size() + (text[line.size()] == ' ' ? 1 : 0));
  }
  return lines.append(text).append("\n");
}

std::string table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], width_of(row[column]));
  }
  std::string text;
  for (const Row& row : rows) {
    text.append(row[0]).append(widths[0] - width_of(row[0]), ' ');
    for (std::size_t column = 1; column < row.size(); ++column) {
      text.append(widths[column] + 2 - width_of(row[column]), ' ').append(row[column]);
    }
    text += '\n';
  }
  return text;
}

}  // namespace scout::layout
