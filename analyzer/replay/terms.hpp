// Moves time between the call paths of a finished timeline.
#pragma once

#include "model/tables.hpp"

namespace scout {

/// Time that is added to the stretch after a call row.
struct Term {
  std::uint32_t row;
  LocalPath path;
  Compact ticks;
};

/// Writes the thread's timeline anew, into `timeline`. A term joins one of the same path if there is one, so it hardly
/// grows.
void add_terms(Thread& thread, Column<Term>& terms, Column<timeline::Word>& timeline);

}  // namespace scout
