#include "scout/fault.hpp"

#include <algorithm>
#include <array>

namespace scout {
namespace {

constexpr auto kind_names = std::to_array<std::string_view>(
    {"late_ranks",   "uneven_decomposition", "moving_load",      "slow_ranks",     "needless_sync",
     "serial_chain", "no_progress",          "small_messages",   "communication",  "file_io",
     "late_threads", "serial_code",          "thread_overhead",  "waiting",        "imbalance",
     "stuck",        "idle_devices",         "device_transfers", "uneven_devices", "small_kernels",
     "slow_polling"});

}  // namespace

std::string_view name_of(FindingKind kind) { return kind_names.at(static_cast<std::size_t>(kind)); }

std::optional<FindingKind> finding_kind(std::string_view name) {
  const auto* found = std::ranges::find(kind_names, name);
  if (found == kind_names.end()) return std::nullopt;
  return static_cast<FindingKind>(found - kind_names.begin());
}

}  // namespace scout
