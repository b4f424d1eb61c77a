// One process's one-sided records, sorted into epochs.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/local_trace.hpp"

namespace scout {

struct Transfer {
  Position position;
  Rank target;
};

struct Epoch {
  enum class Kind : std::uint8_t {
    collective,  ///< it ends at a collective on the window, and has the transfers that no other epoch has
    access,
    exposure,
    lock,
  };

  Kind kind;
  std::uint32_t window;
  /// Of a collective, its number on the window. Of a lock, its target, or `absent` for all. Otherwise a group.
  std::uint32_t scope;
  Position opening = absent;
  Position closing = absent;
  Ticks closed_at = 0;
  bool is_exclusive = false;
  bool ends_in_wait = false;
  std::uint32_t first_transfer = 0;
  std::uint32_t transfer_count = 0;
};

struct Epochs {
  Epochs(const TracedProcess& process, Column<Epoch>& epoch_column, Column<Transfer>& transfer_column);

  [[nodiscard]] std::span<const Transfer> transfers_of(const Epoch& epoch) const {
    return transfers.rows().subspan(epoch.first_transfer, epoch.transfer_count);
  }

  Slice<Epoch> epochs;  ///< in the order in which they open
  Slice<Transfer> transfers;
};

/// The two ways to synchronise on a window. Both take the epochs by process.
void detect_active_target(const Context& context, Share& share, std::span<const Epochs> epochs);
void detect_passive_target(const Context& context, Share& share, std::span<const Epochs> epochs);

}  // namespace scout
