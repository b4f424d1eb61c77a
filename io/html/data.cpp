#include "io/html/data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

namespace scout::html {

Json Block::reference(char kind, std::size_t size, std::size_t offset) const {
  static_assert(std::endian::native == std::endian::little, "browsers read the columns as little-endian");
  Json result;
  result["column"] = fmt::format("{}{} {} {}", kind, 8 * size, offset, (bytes_.size() - offset) / size);
  return result;
}

void Block::append_element(std::string& page, const Json& data) && {
  using namespace boost::archive::iterators;
  using Base64 = base64_from_binary<transform_width<const char*, 6, 8>>;
  page += fmt::format(R"(<script id="data" type="application/octet-stream" data-json-at="{}">)", bytes_.size());
  bytes_ += data.dump();
  constexpr std::size_t closing_tags = 64;
  const std::size_t start = page.size();
  const std::size_t size = (bytes_.size() + 2) / 3 * 4;
  page.reserve(start + size + closing_tags);
  page.resize(start + size, '=');
  // The bits that fill up the last digit come from the zero that ends the string.
  std::copy_n(Base64(bytes_.c_str()), (bytes_.size() * 4 + 2) / 3, &page[start]);
  page += "</script>";
}

std::string shortened(std::string_view text, std::size_t length) {
  if (text.size() <= length) return std::string(text);
  return std::string(first_characters(text, length)) + "…";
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
