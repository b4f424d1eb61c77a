// What a reading of the trace tells about where its focus lies. Times are the run's own.
#pragma once

#include <optional>

#include "analyzer/focus/intervals.hpp"

namespace scout {

/// Of one location.
struct Survey {
  struct Switch {
    Ticks time;
    bool is_off;
  };

  std::optional<Interval> records;  ///< from the first to the last, if it has calls
  std::vector<Interval> visits;     ///< the outermost ones of the function that is watched
  std::vector<Switch> switches;
};

}  // namespace scout
