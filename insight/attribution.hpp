// Traces a finding from a gap between two MPI calls on to the functions that ran there.
#pragma once

#include "insight/findings.hpp"
#include "model/samples.hpp"

namespace scout {

/// Splits the cost of each finding in a gap by the samples that the late ranks have there in excess of the others, and
/// words it anew. They also tell a late function from an uneven decomposition. Where the samples show nothing beyond
/// chance, the finding stays with its gap.
void attribute_to_functions(Assessment& assessment, const Dimensions& dimensions, const Samples& samples);

}  // namespace scout
