// Tells a late function from an uneven decomposition. The times can be a trace's, or those of samples.
#pragma once

#include <span>

namespace scout {

/// The mean time in some code of the late ranks, and of the others.
struct LateAndOthers {
  [[nodiscard]] double excess() const { return late - others; }
  void operator+=(LateAndOthers more) { *this = {late + more.late, others + more.others}; }

  double late = 0;
  double others = 0;
};

inline LateAndOthers sum_of(std::span<const LateAndOthers> parts) {
  LateAndOthers sum;
  for (const LateAndOthers part : parts) sum += part;
  return sum;
}

/// Whether most functions take longer on the late ranks, by about one factor. They must be all that the ranks compute.
bool is_uneven_decomposition(std::span<const LateAndOthers> functions);

}  // namespace scout
