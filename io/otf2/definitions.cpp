#include <fmt/core.h>
#include <otf2/OTF2_Definitions.h>

#include <set>

#include "io/otf2/archive.hpp"
#include "io/otf2/raw_definitions.hpp"
#include "model/limits.hpp"
#include "scout/error.hpp"
#include "scout/metrics.hpp"

namespace scout {
namespace {

using Raw = otf2::RawDefinitions;

void add_groups(const Raw& raw, Definitions& definitions) {
  const std::vector<Rank> world = definitions.groups.front().ranks;
  for (const auto& [id, group] : raw.groups) {
    if (group.paradigm != OTF2_PARADIGM_MPI || group.type != OTF2_GROUP_TYPE_COMM_GROUP) continue;
    std::vector<Rank> ranks;
    ranks.reserve(group.members.size());
    for (const std::uint64_t member : group.members) {
      const bool stands_for_itself = world.empty() && member < definitions.system.processes.size();
      ranks.push_back(member < world.size() ? world[member] : stands_for_itself ? Rank{member} : Rank());
    }
    const bool is_world = ranks == world;
    definitions.group_ids[id] = static_cast<std::uint32_t>(is_world ? 0 : definitions.groups.size());
    if (!is_world) definitions.groups.push_back(Group::of(std::move(ranks)));
  }
}

void add_communicators(const Raw& raw, Definitions& definitions) {
  std::vector<Group>& groups = definitions.groups;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> joined;
  const auto join = [&](std::uint32_t first, std::uint32_t second) -> Communicator {
    const auto [both, is_new] = joined.try_emplace({first, second}, groups.size());
    if (is_new) {
      std::vector<Rank> ranks = groups[first].ranks;
      ranks.insert(ranks.end(), groups[second].ranks.begin(), groups[second].ranks.end());
      groups.push_back(Group::of(std::move(ranks)));
    }
    return {
        .group = both->second, .first_side = static_cast<std::uint32_t>(groups[first].ranks.size()), .is_inter = true};
  };
  const auto build = [&](const Raw::Comm& comm) -> std::optional<Communicator> {
    const auto group = raw.groups.find(comm.group);
    if (group == raw.groups.end() || group->second.paradigm != OTF2_PARADIGM_MPI) return std::nullopt;
    if (group->second.type == OTF2_GROUP_TYPE_COMM_SELF && !comm.other_group) return Communicator();
    const auto& ids = definitions.group_ids;
    if (!ids.contains(comm.group) || (comm.other_group && !ids.contains(*comm.other_group))) return std::nullopt;
    if (comm.other_group) return join(ids.at(comm.group), ids.at(*comm.other_group));
    return Communicator{.group = ids.at(comm.group),
                        .names_world_ranks = (group->second.flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0};
  };
  for (const auto& [id, comm] : raw.comms) {
    if (const std::optional<Communicator> communicator = build(comm)) {
      definitions.communicator_ids.emplace(id, definitions.communicators.size());
      definitions.communicators.push_back(*communicator);
    }
  }
  limits::groups.check(definitions.groups.size());
  for (const auto& [defined, on_mpi] :
       {std::tie(raw.windows, definitions.windows), std::tie(raw.files, definitions.files)}) {
    for (const auto& [id, comm] : defined) {
      if (const CommId found = value_or_none(definitions.communicator_ids, comm); found.valid()) on_mpi[id] = found;
    }
  }
}

MetricDefinition counter_of(Raw& raw, const Raw::MetricMember& member) {
  MetricDefinition counter;
  counter.name = counter.display_name = raw.text(member.name);
  const auto is_taken = [&](const MetricRow& row) { return row.name == counter.name; };
  if (counter.name.empty() || std::ranges::any_of(metric_table(), is_taken)) counter.name.insert(0, "counter_");
  counter.description = raw.text(member.description);
  counter.unit = raw.text(member.unit);
  if (member.exponent != 0) {
    counter.unit = fmt::format("{}^{} {}", member.base == OTF2_BASE_BINARY ? 2 : 10, member.exponent, counter.unit);
  }
  counter.is_integer = member.value_type != OTF2_TYPE_DOUBLE;
  counter.is_inclusive = true;
  return counter;
}

void add_counters(Raw& raw, Definitions& definitions) {
  std::unordered_map<std::string, std::uint32_t> by_name;
  std::set<std::string> skipped;
  for (const auto& [id, metric_class] : raw.metric_classes) {
    std::vector<std::optional<std::uint32_t>> counters(metric_class.members.size());
    for (std::size_t i = 0; i < counters.size(); ++i) {
      const auto member = raw.metric_members.find(metric_class.members[i]);
      if (member == raw.metric_members.end()) continue;
      MetricDefinition counter = counter_of(raw, member->second);
      if (metric_class.occurrence == OTF2_METRIC_ASYNCHRONOUS || member->second.mode != OTF2_METRIC_ACCUMULATED_START) {
        skipped.insert(counter.display_name);
        continue;
      }
      const auto [entry, is_new] = by_name.try_emplace(counter.name, by_name.size());
      limits::counters.check(by_name.size());
      if (is_new) definitions.counters.push_back(std::move(counter));
      counters[i] = entry->second;
      definitions.counters_of_class[id] = counters;
    }
  }
  DefectLog::Entry& entry = raw.defects[DefectKind::skipped_counter];
  for (const std::string& name : skipped) {
    constexpr std::size_t most_named = 8;
    if (++entry.count <= most_named) entry.definition += (entry.count == 1 ? "" : ", ") + name;
    if (entry.count == most_named + 1) entry.definition += " and more";
  }
}

}  // namespace

Definitions read_definitions(const std::filesystem::path& anchor) {
  Raw raw = Raw::read(anchor);
  Definitions definitions;
  definitions.ticks_per_second = static_cast<double>(raw.resolution);
  definitions.global_offset = raw.global_offset;
  definitions.stated_length = static_cast<Ticks>(std::min(raw.length, std::uint64_t{1} << 62));
  definitions.event_chunk_size = raw.event_chunk_size;
  definitions.definition_chunk_size = raw.definition_chunk_size;
  otf2::interpret_system(raw, definitions);
  if (definitions.streams.empty()) throw Error(fmt::format("{} defines no thread to analyse", anchor.string()));
  otf2::interpret_code(raw, definitions);
  add_groups(raw, definitions);
  add_communicators(raw, definitions);
  add_counters(raw, definitions);
  for (const auto& [id, name] : raw.attributes) definitions.attributes.emplace(value_or_none(raw.strings, name), id);
  for (const auto& [id, name] : raw.parameters) definitions.parameters.emplace(value_or_none(raw.strings, name), id);
  definitions.strings = std::move(raw.strings);
  definitions.defects = std::move(raw.defects);
  otf2::read_properties(anchor, definitions);
  return definitions;
}

}  // namespace scout
