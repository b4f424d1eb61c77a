// What the replay adds to the recorded times.
#pragma once

#include "model/by_id.hpp"
#include "model/tables.hpp"

namespace scout {

/// A corner of the piecewise linear function that corrects a location's times.
struct CorrectionPoint {
  Ticks time;
  double shift;
  Position position;  ///< among records of equal time, it applies from this one on
};

/// Empty for times as recorded.
using ClockCorrection = ByLocation<Slice<CorrectionPoint>>;

}  // namespace scout
