#include "patterns/hidden.hpp"

namespace scout {

// Polls and other calls without records are not seen here. They do make progress, but then the waiting call ends before
// the next return that is seen.
std::optional<Position> awaited_return(const ProgressWait& waiting, const Thread& partner, Position posting,
                                       Position completion) {
  constexpr int most_rows = 64;  // a return that is followed by more calls than that was not the last thing needed
  constexpr int stride = 8;
  const CallRow* first = &partner.calls[partner.row_at(posting)];
  const CallRow* last = &partner.calls[partner.row_at(completion)];
  if (!waiting.is_held_up(first->enter + first->duration, last->enter)) return std::nullopt;

  const CallRow* row =
      std::partition_point(first + 1, last + 1, [&](auto& call) { return call.enter < waiting.leave; });
  const auto is_close_before = [&](const CallRow& call, const CallRow& later) {
    return later.enter - call.enter <= waiting.transfer && call.enter > waiting.enter &&
           partner.paths[call.path].is_mpi;
  };
  const CallRow* entry = nullptr;
  for (int rows = 0; row != first && rows < most_rows; ++rows) {
    // Calls that all begin within the time of a transfer have no pause between them that counts.
    while (entry == row && row - first > stride && rows + stride < most_rows && is_close_before(row[-stride], *row)) {
      entry = row -= stride;
      rows += stride;
    }
    if (!partner.paths[(--row)->path].is_mpi) continue;
    if (entry != nullptr && waiting.is_held_up(row->enter + row->duration, entry->enter)) {
      return partner.first_position_of(static_cast<std::uint32_t>(entry - partner.calls.begin()), posting, completion);
    }
    if (row->enter <= waiting.enter) break;
    entry = row;
  }
  return std::nullopt;
}

}  // namespace scout
