#include "io/cube/stored_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <sstream>

#include "model/definitions.hpp"
#include "patterns/registry.hpp"
#include "scout/error.hpp"

namespace scout {
namespace {

constexpr std::size_t most_stored_links = 4096;
constexpr std::string_view list_separator = ", ";

// The numbers of an attribute, in their stored order. A later version may add more at the end, except to a link.
auto fields_of_run(auto& run) { return std::tie(run.events, run.begin, run.end); }
auto fields_of_times(auto& times) {
  return std::tie(times.window, times.ideal_window, times.mean_useful, times.max_useful, times.mean_outside_mpi,
                  times.max_outside_mpi);
}
auto fields_of_devices(auto& times) {
  return std::tie(times.count, times.mean_computing, times.max_computing, times.max_busy, times.mean_on_host,
                  times.max_on_host);
}
auto fields_of_correction(auto& fix) {
  return std::tie(fix.violations, fix.violations_left, fix.largest_violation, fix.largest_shift);
}
auto fields_of_part(auto& part) {
  return std::tie(part.begin, part.end, part.seconds, part.intervals, part.is_switched, part.leaves_mpi_open);
}
auto fields_of_main_part(auto& part) { return std::tie(part.begin, part.end, part.start_up, part.ending); }

std::string joined(const auto& fields) {
  return std::apply([](const auto&... field) { return (fmt::format("{} ", field) + ...); }, fields);
}

bool read_fields(std::istream& stream, const auto& fields) {
  return std::apply([&](auto&... field) { return static_cast<bool>((stream >> ... >> field)); }, fields);
}

std::vector<std::string> split_list(const std::string& text) {
  std::vector<std::string> items;
  return text.empty() ? items : boost::iter_split(items, text, boost::first_finder(list_separator));
}

[[noreturn]] void throw_damaged(std::string_view attribute) {
  throw Error(fmt::format("the report's attribute {} is damaged", attribute));
}

std::vector<CauseLink> parse_links(const std::string& text, std::size_t paths) {
  std::vector<CauseLink> links;
  std::istringstream stream(text);
  while (!(stream >> std::ws).eof()) {
    CauseLink link;
    std::size_t from = 0;
    std::size_t to = 0;
    std::size_t kind = 0;
    const bool is_whole = read_fields(stream, std::tie(from, link.from_is_wait, to, kind, link.seconds));
    if (!is_whole || from >= paths || to >= paths || link.seconds < 0) throw_damaged("scout.cause_links");
    if (kind >= most_wait_kinds || !patterns_by_id.at(kind).has_delays()) continue;  // of a later version
    links.push_back({PathId{from}, link.from_is_wait, PathId{to}, static_cast<WaitKind>(kind), link.seconds});
  }
  return links;
}

void store_cut_short(const CutShort& cut_short, std::map<std::string, std::string>& attributes) {
  for (const auto [path, seconds] : cut_short.unfinished)
    attributes["scout.unfinished"] += fmt::format("{} {} ", path.index(), seconds);
  if (!cut_short.standstill) return;
  const auto& [title, detail, advice, path, ranks] = *cut_short.standstill;
  attributes["scout.stuck.title"] = title;
  attributes["scout.stuck.detail"] = detail;
  attributes["scout.stuck.advice"] = advice;
  std::string& place = attributes["scout.stuck"] = std::to_string(path);
  for (const auto [first, last] : ranks) place += fmt::format(" {} {}", first.index(), last.index());
}

CutShort stored_cut_short(const Dimensions& dimensions) {
  const auto text_of = [&](const char* key) { return printable(value_or_none(dimensions.attributes, key)); };
  CutShort cut_short;
  std::size_t path = 0;
  for (std::istringstream calls(text_of("scout.unfinished")); !(calls >> std::ws).eof();) {
    double seconds = 0;
    if (!(calls >> path >> seconds) || path >= dimensions.tree.size() || seconds < 0) throw_damaged("scout.unfinished");
    cut_short.unfinished.push_back({PathId{path}, seconds});
  }
  std::istringstream place(text_of("scout.stuck"));
  if (place.view().empty()) return cut_short;
  if (!(place >> path) || path >= dimensions.tree.size()) throw_damaged("scout.stuck");
  std::vector<RankRange> ranks;
  for (std::size_t first = 0, last = 0; ranks.empty() || !(place >> std::ws).eof();) {
    if (!(place >> first >> last) || first > last || last >= dimensions.system.processes.size())
      throw_damaged("scout.stuck");
    ranks.push_back({Rank{first}, Rank{last}});
  }
  cut_short.standstill = {text_of("scout.stuck.title"), text_of("scout.stuck.detail"), text_of("scout.stuck.advice"),
                          PathId{path}, ranks};
  return cut_short;
}

auto fields_of_fault(auto& fault) {
  return std::tie(fault.late_time, fault.others_time, fault.gain, fault.cumulative_gain, fault.is_minor);
}

/// Its kind, its place, its numbers, and its call paths and ranges of ranks, each after their count. Then its
/// stream, if it has one, and a semicolon.
std::string fault_text(const Fault& fault) {
  std::string text = fmt::format("{} {} {}{} ", name_of(fault.kind), fault.place.index(),
                                 joined(fields_of_fault(fault)), fault.paths.size());
  for (const PathId path : fault.paths) text += fmt::format("{} ", path.index());
  text += fmt::format("{} ", fault.ranks.size());
  for (const auto [first, last] : fault.ranks) text += fmt::format("{} {} ", first.index(), last.index());
  if (fault.stream.valid()) text += fmt::format("{} ", fault.stream.index());
  return text + ';';
}

std::vector<Fault> parse_faults(const std::string& text, const Dimensions& dimensions) {
  std::vector<Fault> faults;
  std::istringstream all(text);
  for (std::string one; std::getline(all, one, ';');) {
    std::istringstream stream(one);
    const auto next_below = [&](std::size_t limit) {
      std::size_t number = 0;
      if (!(stream >> number) || number >= limit) throw_damaged("scout.faults");
      return number;
    };
    const std::size_t paths = dimensions.tree.size();
    const std::size_t ranks = dimensions.system.processes.size();
    std::string name;
    const std::optional<FindingKind> kind = (stream >> name, finding_kind(name));
    if (!kind) continue;  // of a later version
    Fault& fault = faults.emplace_back(Fault{*kind, PathId{next_below(paths)}});
    if (!read_fields(stream >> std::boolalpha, fields_of_fault(fault))) throw_damaged("scout.faults");
    for (std::size_t left = next_below(paths + 1); left > 0; --left) fault.paths.emplace_back(next_below(paths));
    for (std::size_t left = next_below(ranks + 1); left > 0; --left) {
      const RankRange range = fault.ranks.emplace_back(RankRange{Rank{next_below(ranks)}, Rank{next_below(ranks)}});
      if (range.last < range.first) throw_damaged("scout.faults");
    }
    if (*kind == FindingKind::uneven_devices) fault.stream = LocationId{next_below(dimensions.system.locations.size())};
    if (*kind == FindingKind::uneven_decomposition && fault.ranks.empty()) throw_damaged("scout.faults");
  }
  return faults;
}

}  // namespace

void store_summary(const Summary& summary, Dimensions& dimensions) {
  auto& attributes = dimensions.attributes;
  const auto store_list = [&](const char* key, const std::vector<std::string>& items) {
    if (!items.empty()) attributes[key] = fmt::format("{}", fmt::join(items, list_separator));
  };
  store_list("scout.partial", summary.damaged_files);
  store_list("scout.skipped", summary.skipped);
  store_defects(summary.defects, dimensions);
  attributes["scout.run"] = joined(fields_of_run(summary));
  if (!summary.program.empty()) attributes["scout.program"] = summary.program;
  for (const auto& [key, part] : provenance_parts) {
    if (!(summary.provenance.*part).empty()) attributes[fmt::format("scout.{}", key)] = summary.provenance.*part;
  }
  attributes["scout.fingerprint"] = std::to_string(summary.fingerprint);
  attributes["scout.usage"] = joined(fields_of_times(summary.efficiency_times));
  if (const DeviceTimes& devices = summary.efficiency_times.devices; devices.count > 0)
    attributes["scout.devices"] = joined(fields_of_devices(devices));
  if (summary.correction) attributes["scout.correction"] = joined(fields_of_correction(*summary.correction));
  store_cut_short(summary.cut_short, attributes);
  if (summary.focus.from) attributes["scout.focus.from"] = summary.focus.from->text();
  if (summary.focus.to) attributes["scout.focus.to"] = summary.focus.to->text();
  if (!summary.focus.within.empty()) attributes["scout.focus.within"] = summary.focus.within;
  if (summary.focus.ignores_switch) attributes["scout.focus.ignores_switch"] = "true";
  if (summary.part) attributes["scout.focus"] = joined(fields_of_part(*summary.part));
  if (summary.main_part) attributes["scout.main_part"] = joined(fields_of_main_part(*summary.main_part));
  if (summary.faults) {
    std::string& text = attributes["scout.faults"] = "";
    for (const Fault& fault : *summary.faults) text += fault_text(fault);
  }

  std::vector<CauseLink> links = summary.cause_links;
  std::erase_if(links, [](const CauseLink& link) { return !link.from.valid() || !link.to.valid(); });
  std::ranges::stable_sort(links, std::greater(), &CauseLink::seconds);
  links.resize(std::min(links.size(), most_stored_links));
  std::string& text = attributes["scout.cause_links"] = "";
  for (const CauseLink& link : links) {
    text += fmt::format("{} {:d} {} {} {:.6g} ", link.from.index(), link.from_is_wait, link.to.index(),
                        index(link.kind), link.seconds);
  }
}

Summary stored_summary(const Dimensions& dimensions) {
  const auto text_of = [&](const char* key) {
    const auto found = dimensions.attributes.find(key);
    return found == dimensions.attributes.end() ? std::string() : found->second;
  };
  const auto read = [&](const char* key, const auto& fields) {
    std::istringstream stream(text_of(key));
    if (!stream.view().empty() && !read_fields(stream >> std::boolalpha, fields)) throw_damaged(key);
  };
  Summary summary;
  summary.damaged_files = split_list(text_of("scout.partial"));
  summary.skipped = split_list(text_of("scout.skipped"));
  summary.defects = stored_defects(dimensions);
  read("scout.run", fields_of_run(summary));
  summary.program = text_of("scout.program");
  for (const auto& [key, part] : provenance_parts)
    summary.provenance.*part = printable(text_of(fmt::format("scout.{}", key).c_str()));
  summary.provenance.hosts = host_list(dimensions.system);  // any report has them
  read("scout.fingerprint", std::tie(summary.fingerprint));
  read("scout.usage", fields_of_times(summary.efficiency_times));
  read("scout.devices", fields_of_devices(summary.efficiency_times.devices));
  if (!text_of("scout.correction").empty())
    read("scout.correction", fields_of_correction(summary.correction.emplace()));
  const auto moment = [&](const char* key) {
    const std::optional<Moment> parsed = Moment::parse(text_of(key));
    if (!parsed && !text_of(key).empty()) throw_damaged(key);
    return parsed;
  };
  summary.focus = {moment("scout.focus.from"), moment("scout.focus.to"), text_of("scout.focus.within")};
  read("scout.focus.ignores_switch", std::tie(summary.focus.ignores_switch));
  if (!text_of("scout.focus").empty()) read("scout.focus", fields_of_part(summary.part.emplace()));
  if (!text_of("scout.main_part").empty()) read("scout.main_part", fields_of_main_part(summary.main_part.emplace()));
  summary.cause_links = parse_links(text_of("scout.cause_links"), dimensions.tree.size());
  if (dimensions.attributes.contains("scout.faults"))
    summary.faults = parse_faults(text_of("scout.faults"), dimensions);
  summary.cut_short = stored_cut_short(dimensions);
  return summary;
}

}  // namespace scout
