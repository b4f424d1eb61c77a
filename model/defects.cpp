#include "scout/defects.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdlib>
#include <tuple>

namespace scout {
namespace {

constexpr std::array<DefectRow, defect_kind_count> rows{{
    {"damaged_files", "damaged files",
     "Only the records before the damage count. Waits for the missing part are not found."},
    {"incomplete_runs", "incomplete runs", "The trace holds only a part of the run."},
    {"failed_runs", "failed runs", "The program may not have done its usual work."},
    {"unknown_calls", "MPI calls that the recorder does not understand",
     "Their communication is missing, so waits may be missed or misplaced."},
    {"unmatched_sends", "unmatched sends", "They are counted, but have no wait state."},
    {"unmatched_receives", "unmatched receives", "They are counted, but have no wait state."},
    {"incomplete_collectives", "incomplete collectives", "Some member has no record, so no waiting is found in them."},
    {"inconsistent_collectives", "inconsistent collectives",
     "The members name different or unknown operations, so no waiting is found in them."},
    {"message_violations", "messages received before they were sent",
     "The clocks disagree. Waits end with their calls at the latest."},
    {"collective_violations", "collectives left before their last member came",
     "The clocks disagree. Waits end with their calls at the latest."},
    {"broken_cycles", "cycles among causes",
     "The clocks or the matches disagree. Each cycle is cut, which can lose some long-term cost."},
    {"unknown_requests", "requests that never started", "They count from the call that completes them, or not at all."},
    {"records_outside_mpi", "MPI records outside MPI calls", "They are ignored."},
    {"unclosed_calls", "calls that never return", "They end with the last record of their thread."},
    {"surplus_leaves", "returns without a call", "They are ignored."},
    {"stray_records", "records without their counterpart",
     "They end or continue something that never began, and are ignored."},
    {"obsolete_records", "OpenMP records of OTF2 1.0", "They are ignored, so no waiting is found among threads."},
    {"undefined_references", "references to nothing",
     "An undefined region is named UNKNOWN. Other such records are counted, but not analysed."},
    {"duplicate_definitions", "duplicate definitions", "The first one counts."},
    {"unknown_records", "records of a newer OTF2", "They are ignored."},
    {"skipped_locations", "locations that only hold metrics", "They are left out of the report."},
    {"skipped_counters", "skipped counters", "Only counters that accumulate and are read with each call are reported."},
    {"unmatched_launches", "launches without a kernel", "Their devices may have been busier than the trace shows."},
}};

constexpr std::string_view attribute_prefix = "scout.defect.";
constexpr std::string_view before_place = ", first: ";

std::string place_of(const DefectLog::Entry& entry, const System& system, double ticks_per_second) {
  if (!entry.location.valid()) return entry.definition;
  const Location& location = system.locations[entry.location];
  std::string place = fmt::format("rank {}", location.rank.index());
  if (location.thread > 0) place += fmt::format(" thread {}", location.thread);
  if (entry.time) place += fmt::format(" at {:.6f} s", static_cast<double>(*entry.time) / ticks_per_second);
  return place;
}

Defect defect_of(const DefectRow& row, std::uint64_t count, std::string place) {
  return {std::string(row.name), std::string(row.title), count, std::move(place), std::string(row.meaning)};
}

void add(DefectLog::Entry& sum, const DefectLog::Entry& entry) {
  const std::uint64_t count = sum.count + entry.count;
  const auto order = [](const DefectLog::Entry& e) { return std::tuple(e.count == 0, e.time, e.location.index()); };
  if (order(entry) < order(sum)) sum = entry;
  sum.count = count;
}

}  // namespace

std::span<const DefectRow> defect_table() { return rows; }

void DefectLog::note(DefectKind kind, LocationId location, std::optional<Ticks> time, std::uint64_t count) {
  add((*this)[kind], {count, location, time, {}});
}

void DefectLog::note(DefectKind kind, std::string definition) {
  add((*this)[kind], {1, {}, {}, std::move(definition)});
}

void DefectLog::merge(const DefectLog& other) {
  for (std::size_t kind = 0; kind < entries.size(); ++kind) add(entries[kind], other.entries[kind]);
}

std::vector<Defect> DefectLog::table(const System& system, double ticks_per_second) const {
  std::vector<Defect> defects;
  for (std::size_t kind = 0; kind < entries.size(); ++kind) {
    const Entry& entry = entries[kind];
    if (entry.count > 0)
      defects.push_back(defect_of(rows[kind], entry.count, place_of(entry, system, ticks_per_second)));
  }
  return defects;
}

void store_defects(std::span<const Defect> defects, Dimensions& dimensions) {
  for (const Defect& defect : defects) {
    dimensions.attributes[std::string(attribute_prefix) + defect.name] =
        fmt::format("{}{}{}", defect.count, before_place, defect.first_place);
  }
}

std::vector<Defect> stored_defects(const Dimensions& dimensions) {
  std::vector<Defect> defects;
  for (const DefectRow& row : rows) {
    const auto stored = dimensions.attributes.find(std::string(attribute_prefix).append(row.name));
    if (stored == dimensions.attributes.end()) continue;
    const std::string& text = stored->second;
    const std::size_t place = text.find(before_place);
    defects.push_back(defect_of(row, std::strtoull(text.c_str(), nullptr, 10),
                                place == std::string::npos ? "" : text.substr(place + before_place.size())));
  }
  return defects;
}

}  // namespace scout
