#include "scout/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/nowide/utf/utf.hpp>
#include <cmath>

namespace scout {
namespace {

bool is_printable(boost::nowide::utf::code_point code) {
  const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  const bool turns_text_around = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code <= 0x10ffff && code != 0xfffe && code != 0xffff && !is_control && !turns_text_around;
}

std::string three_digits(double value, std::span<const char* const> units) {
  std::size_t unit = 0;
  for (; unit + 1 < units.size() && std::abs(value) >= 999.5; ++unit) value /= 1000;
  const int decimals = unit == 0 || std::abs(value) >= 99.95 ? 0 : std::abs(value) >= 9.995 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, units[unit]);
}

}  // namespace

std::string printable(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for (const char* at = bytes.begin(); at != bytes.end();) {
    const char* next = at;
    if (is_printable(boost::nowide::utf::utf_traits<char>::decode(next, bytes.end()))) {
      text.append(at, next);
      at = next;
    } else {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(*at++));
    }
  }
  return text;
}

std::string format_seconds(double seconds) {
  return seconds == 0 ? "0 s" : three_digits(seconds * 1e9, std::array{"ns", "µs", "ms", "s"});
}

std::string format_bytes(double bytes) { return three_digits(bytes, std::array{"B", "kB", "MB", "GB", "TB", "PB"}); }

std::string format_percent(double share) {
  return fmt::format("{:.{}f}%", 100 * share, share != 0 && std::abs(share) < 0.0995 ? 1 : 0);
}

std::string format_count(std::uint64_t count, std::string_view noun) {
  const std::string digits = fmt::format("{}", fmt::group_digits(count));
  return noun.empty() ? digits : fmt::format("{} {}{}", digits, noun, count == 1 ? "" : "s");
}

std::vector<RankRange> rank_ranges(const std::vector<bool>& is_chosen) {
  std::vector<RankRange> ranges;
  for (Rank rank{0}; rank < is_chosen.size(); ++rank) {
    if (!is_chosen[rank]) continue;
    if (ranges.empty() || ranges.back().last + 1 < rank) ranges.push_back({rank, rank});
    ranges.back().last = rank;
  }
  return ranges;
}

std::string format_ranks(std::span<const RankRange> ranges) {
  constexpr std::size_t most_ranges = 6;
  if (ranges.empty()) return "no rank";
  std::string text = ranges.size() == 1 && ranges[0].first == ranges[0].last ? "rank " : "ranks ";
  std::uint64_t left_out = 0;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const auto [first, last] = ranges[i];
    if (i >= most_ranges) {
      left_out += last - first + 1;
      continue;
    }
    text += fmt::format("{}{}", i == 0 ? "" : ", ", first.index());
    if (last != first) text += fmt::format("-{}", last.index());
  }
  return left_out == 0 ? text : fmt::format("{} and {} more", text, format_count(left_out, ""));
}

}  // namespace scout
