// Who waits for whom in one instance of a collective, and for how long.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "model/definitions.hpp"
#include "model/records.hpp"
#include "patterns/registry.hpp"

namespace scout {

/// One member's call of a collective.
struct Participant {
  /// A call that the focus cuts short outlasts whatever arrives later, though the two then have the same time.
  [[nodiscard]] Ticks outlasts_until() const { return end + (is_cut ? 1 : 0); }

  Ticks begin;
  Ticks end;
  Rank rank;
  std::uint32_t root;
  std::uint8_t operation;
  bool sends;
  bool receives;
  bool is_neighbourhood;
  bool is_cut;
};

/// What an instance means for one member.
struct MemberResult {
  Ticks wait = 0;
  Ticks completion = 0;
  std::uint32_t cause = absent;  ///< the member that it waits for, or itself; `absent` if it has no part in any waiting
  std::uint32_t late_member = absent;  ///< the last one that comes during its call, if that is after the cause
  bool is_awaited = false;             ///< whether others cannot end before it begins
  bool awaits = false;                 ///< whether it cannot end before others begin
};

struct InstanceResult {
  /// Whether waiters synchronise with their cause only, and not with each other.
  [[nodiscard]] bool is_one_way() const { return kind == WaitKind::one_to_n || kind == WaitKind::scan; }

  std::optional<WaitKind> kind;  ///< none if the instance is not analysed
  bool is_consistent = true;     ///< whether all members name the same, known operation
  bool is_inferred = false;      ///< whether only the times show that the members depend on each other
};

/// Takes the members in the order of their communicator, and fills in a fresh result for each.
InstanceResult analyse_instance(Sequence sequence, std::span<const Participant> members, const Definitions& definitions,
                                CommId comm, std::span<MemberResult> results);

/// Adds the late members that come more than `shortest` after a member's classic wait. `by_arrival` is room to work in.
void find_late_members(std::span<const Participant> members, std::span<MemberResult> results, Ticks shortest,
                       std::vector<std::uint32_t>& by_arrival);

/// Where the time goes that members stay after the first has left.
std::optional<Metric> completion_metric(WaitKind kind);
/// The pattern of a collective on a window.
std::optional<WaitKind> window_wait_kind(std::uint8_t operation);
/// Whether an operation creates or frees a communicator, a window or their like.
bool is_handle_operation(std::uint8_t operation);

}  // namespace scout
