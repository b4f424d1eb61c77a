#include "io/html/data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace scout::html {
namespace {

/// Two digits at a time. Boost's iterators take ten times as long, which shows on a page of a million calls.
void append_base64(std::string& text, std::string& bytes) {
  static constexpr auto pairs = [] {
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::array<std::array<char, 2>, 4096> all{};
    for (std::size_t bits = 0; bits < all.size(); ++bits) all[bits] = {digits[bits / 64], digits[bits % 64]};
    return all;
  }();
  bytes.resize((bytes.size() + 2) / 3 * 3, ' ');  // JSON may end in spaces, so no digit needs padding
  text.resize(text.size() + bytes.size() / 3 * 4);
  char* out = text.data() + text.size() - bytes.size() / 3 * 4;
  for (const char* in = bytes.data(), *end = in + bytes.size(); in != end; in += 3, out += 4) {
    const auto byte = [&](int at) { return std::size_t{static_cast<unsigned char>(in[at])}; };
    const std::size_t bits = byte(0) << 16 | byte(1) << 8 | byte(2);
    std::memcpy(out, &pairs[bits >> 12], 2);
    std::memcpy(out + 2, &pairs[bits & 4095], 2);
  }
}

}  // namespace

Json Block::bytes(std::span<const std::byte> bytes) {
  const std::size_t offset = bytes_.size();
  bytes_.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return reference('u', 1, offset);
}

Json Block::reference(char kind, std::size_t size, std::size_t offset) const {
  static_assert(std::endian::native == std::endian::little, "browsers read the columns as little-endian");
  Json result;
  result["column"] = fmt::format("{}{} {} {}", kind, 8 * size, offset, (bytes_.size() - offset) / size);
  return result;
}

void Block::append_element(std::string& page, const Json& data) && {
  page += fmt::format(R"(<script id="data" type="application/octet-stream" data-json-at="{}">)", bytes_.size());
  bytes_ += data.dump();
  constexpr std::size_t closing_tags = 64;
  page.reserve(page.size() + bytes_.size() / 3 * 4 + closing_tags);
  append_base64(page, bytes_);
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
