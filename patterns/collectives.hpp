// Who waits for whom in one instance of a collective, and for how long.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "model/definitions.hpp"
#include "model/records.hpp"

namespace scout {

struct Participant {
  Ticks begin;
  Ticks end;
  Rank rank;
  std::uint32_t root;
  std::uint8_t operation;
  bool sends;
  bool receives;
  bool is_neighbourhood;
};

/// What an instance means for one member.
struct MemberResult {
  Ticks wait = 0;
  Ticks completion = 0;
  std::uint32_t cause = absent;  ///< the member that it waits for, or itself; `absent` if it has no part in any waiting
  bool is_awaited = false;       ///< whether others cannot end before it begins
  bool awaits = false;           ///< whether it cannot end before others begin
};

struct InstanceResult {
  std::optional<PointKind> kind;  ///< none if the instance is not analysed
  bool is_consistent = true;      ///< whether all members name the same, known operation
  bool synchronises = false;      ///< whether all began before any ended
  bool is_inferred = false;       ///< whether only the times show that the members depend on each other
  Ticks last_begin = 0;

  /// Whether waiters synchronise with their cause only, and not with each other.
  [[nodiscard]] bool is_one_way() const {
    return kind == point_kind(WaitKind::one_to_n) || kind == point_kind(WaitKind::scan);
  }
};

/// Takes the members in the order of their communicator, and fills in a fresh role for each.
InstanceResult analyse_instance(Sequence sequence, std::span<const Participant> members, const Definitions& definitions,
                                CommId comm, std::span<MemberResult> results);

/// Where the waiting and the completion time of a blocking collective go.
std::optional<Metric> wait_metric(PointKind kind);
std::optional<Metric> completion_metric(PointKind kind);
/// Where the waiting in a collective on a window goes.
std::optional<Metric> window_metric(std::uint8_t operation);
/// Whether an operation creates or frees a communicator, a window or their like.
bool is_handle_operation(std::uint8_t operation);

}  // namespace scout
