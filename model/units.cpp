#include "model/units.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cmath>
#include <string>

namespace scout {

std::optional<Measure> Measure::parse(std::string_view text) {
  using enum Measure::Unit;
  struct Suffix {
    std::string_view text;
    Unit unit;
    double factor;
  };
  // clang-format off
  constexpr auto suffixes = std::to_array<Suffix>({
      {"", none, 1}, {"%", percent, 0.01},
      {"ns", seconds, 1e-9}, {"us", seconds, 1e-6}, {"µs", seconds, 1e-6}, {"ms", seconds, 1e-3}, {"s", seconds, 1},
      {"min", seconds, 60}, {"h", seconds, 3600},
      {"B", bytes, 1}, {"kB", bytes, 1e3}, {"MB", bytes, 1e6}, {"GB", bytes, 1e9}, {"TB", bytes, 1e12},
      {"KiB", bytes, 0x1p10}, {"MiB", bytes, 0x1p20}, {"GiB", bytes, 0x1p30}, {"TiB", bytes, 0x1p40}});
  // clang-format on

  const std::string trimmed = boost::trim_copy(std::string(text));
  const char* end = trimmed.data() + trimmed.size();
  double number = -1;
  const char* rest = std::from_chars(trimmed.data(), end, number).ptr;
  const auto* suffix = std::ranges::find(suffixes, boost::trim_copy(std::string(rest, end)), &Suffix::text);
  if (suffix == suffixes.end() || std::signbit(number) || !std::isfinite(number * suffix->factor)) return std::nullopt;
  return Measure{number * suffix->factor, suffix->unit};
}

}  // namespace scout
