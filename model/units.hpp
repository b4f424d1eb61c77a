// Numbers with units, as people write them.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace scout {

struct Measure {
  enum class Unit : std::uint8_t { none, percent, seconds, bytes };

  /// Takes a finite number from 0 up, such as "0.8", "5%", "2.5 s" or "10MB".
  static std::optional<Measure> parse(std::string_view text);

  double value = 0;  ///< a percentage is a share of 1
  Unit unit = Unit::none;
};

}  // namespace scout
