// anchor.xml, the member of a report that holds all its definitions.
#pragma once

#include "scout/report.hpp"

namespace scout::cube {

enum class ValueType : std::uint8_t { floating, signed_integer, unsigned_integer };

struct StoredMetric {
  std::string member;  ///< the name of its index and its data, without the extension
  ValueType type{};
};

struct Anchor {
  Dimensions dimensions;
  std::vector<StoredMetric> metrics;
  std::vector<LocationId> columns;  ///< the location of each value of a row
};

/// Throws an `Error` that names what is wrong, but not the file.
Anchor parse_anchor(std::string xml);
std::string anchor_xml(const Dimensions& dimensions);

}  // namespace scout::cube
