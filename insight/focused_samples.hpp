// Samples are sums over the whole run, and a report may show only a part of it.
#pragma once

#include "insight/regression/loads.hpp"

namespace scout {

/// Keeps the samples of the gaps that lie almost wholly in the focus. Those of the others could name a function that
/// ran outside it.
Samples samples_in_focus(Samples samples, const Dimensions& dimensions, const ReportSums& sums, const Summary& summary);
void keep_samples_in_focus(Measurement& run);

}  // namespace scout
