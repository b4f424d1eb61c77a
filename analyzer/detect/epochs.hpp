// One process's one-sided records, sorted into epochs.
#pragma once

#include "analyzer/detect/parts.hpp"

namespace scout {

struct Transfer {
  std::uint32_t epoch;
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
  std::uint32_t first_transfer = 0;
  Ticks closed_at = 0;
  bool is_exclusive = false;
  bool ends_in_wait = false;
};

struct Epochs {
  [[nodiscard]] std::span<const Transfer> transfers_of(const Epoch& epoch) const {
    const std::size_t end = &epoch == &epochs.back() ? transfers.size() : (&epoch + 1)->first_transfer;
    return transfers.rows().subspan(epoch.first_transfer, end - epoch.first_transfer);
  }

  Slice<Epoch> epochs;        ///< in the order in which they open
  Slice<Transfer> transfers;  ///< by epoch, then by time
};

/// The two ways to synchronise on a window.
void detect_active_target(const Detection& detection, const ByRank<Epochs>& epochs);
void detect_passive_target(const Detection& detection, const ByRank<Epochs>& epochs);
void detect_target_progress(const Detection& detection, const ByRank<Epochs>& all);

}  // namespace scout
