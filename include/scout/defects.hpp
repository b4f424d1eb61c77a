// Everything that can be odd about a trace without stopping its analysis.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scout/ids.hpp"
#include "scout/report.hpp"

namespace scout {

enum class DefectKind : std::uint8_t {
  damaged_file,
  incomplete_run,
  failed_run,
  unknown_call,
  unmatched_send,
  unmatched_receive,
  incomplete_collective,
  inconsistent_collective,
  message_violation,
  collective_violation,
  broken_cycle,
  unknown_request,
  record_outside_mpi,
  unclosed_call,
  surplus_leave,
  stray_record,
  obsolete_record,
  undefined_reference,
  duplicate_definition,
  unknown_record,
  skipped_location,
  skipped_counter,
  unmatched_launch,
};
inline constexpr std::size_t defect_kind_count = static_cast<std::size_t>(DefectKind::unmatched_launch) + 1;

struct DefectRow {
  std::string_view name;     ///< for scripts, such as "unmatched_sends"
  std::string_view title;    ///< for people, such as "unmatched sends"
  std::string_view meaning;  ///< what it means for the result
};

/// By kind.
std::span<const DefectRow> defect_table();

/// A row of the table of defects, as every report shows it.
struct Defect {
  std::string name;
  std::string title;
  std::uint64_t count = 0;
  std::string first_place;  ///< such as "rank 3 at 1.250000 s"
  std::string meaning;
};

/// Counts defects, and keeps the first place of each kind.
struct DefectLog {
  struct Entry {
    std::uint64_t count = 0;
    LocationId location;
    std::optional<Ticks> time;
    std::string definition;  ///< the place, for a defect that has no location
  };

  void note(DefectKind kind, LocationId location, std::optional<Ticks> time, std::uint64_t count = 1);
  void note(DefectKind kind, std::string definition);
  void merge(const DefectLog& other);
  Entry& operator[](DefectKind kind) { return entries.at(static_cast<std::size_t>(kind)); }

  /// The kinds that occurred.
  [[nodiscard]] std::vector<Defect> table(const System& system, double ticks_per_second) const;

  std::vector<Entry> entries = std::vector<Entry>(defect_kind_count);
};

/// A report carries its defects as attributes.
void store_defects(std::span<const Defect> defects, Dimensions& dimensions);
std::vector<Defect> stored_defects(const Dimensions& dimensions);

}  // namespace scout
