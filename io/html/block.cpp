#include "io/html/block.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <boost/beast/core/detail/base64.hpp>

namespace scout::html {

Json Block::reference(char kind, std::size_t size, std::size_t offset) const {
  static_assert(std::endian::native == std::endian::little, "browsers read the columns as little-endian");
  Json result;
  result["column"] = fmt::format("{}{} {} {}", kind, 8 * size, offset, (bytes_.size() - offset) / size);
  return result;
}

void Block::append_element(std::string& page, const Json& data) && {
  namespace base64 = boost::beast::detail::base64;
  page += fmt::format(R"(<script id="data" type="application/octet-stream" data-json-at="{}">)", bytes_.size());
  bytes_ += data.dump();
  constexpr std::size_t closing_tags = 64;
  const std::size_t start = page.size();
  page.reserve(start + base64::encoded_size(bytes_.size()) + closing_tags);
  page.resize(start + base64::encoded_size(bytes_.size()));
  base64::encode(&page[start], bytes_.data(), bytes_.size());
  page += "</script>";
}

std::string shortened(std::string_view text, std::size_t length) {
  if (text.size() <= length) return std::string(text);
  while (length > 0 && (text[length] & 0xC0) == 0x80) --length;  // not within a character
  return std::string(text.substr(0, length)) + "…";
}

Json fitted(const std::vector<std::string_view>& texts, std::size_t room) {
  const auto size_with = [&](std::size_t length) {
    std::size_t size = 0;
    for (const std::string_view text : texts) size += std::min(text.size(), length);
    return size;
  };
  std::size_t length = 2000;
  while (size_with(length) > room) length = length * 3 / 4;
  Json::array_t result;
  result.reserve(texts.size());
  for (const std::string_view text : texts) result.emplace_back(shortened(text, length));
  return result;
}

}  // namespace scout::html
