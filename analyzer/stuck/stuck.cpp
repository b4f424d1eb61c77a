#include "analyzer/stuck/stuck.hpp"

#include "analyzer/stuck/process_end.hpp"
#include "insight/stuck.hpp"
#include "io/otf2/last_state.hpp"

namespace scout {
namespace {

using namespace stuck;

struct ChannelEntry {
  std::uint32_t receiver, sender, comm, tag;
  Backlog backlog;
};

/// A damaged file ends in open calls too, but says nothing about the run.
bool ends_in_calls(const Context& context, DefectLog& defects) {
  const auto counts = context.exchange.all_reduce(
      std::array{defects[DefectKind::unclosed_call].count, defects[DefectKind::damaged_file].count},
      [](auto& sum, const auto& more) {
        sum = {sum[0] + more[0], sum[1] + more[1]};
      });
  return counts[1] == 0 && (counts[0] > 0 || context.definitions.parameters.contains(otf2::last_state::state));
}

/// The sends and the receives of a channel cancel on the receiver's worker, so that only the rest is gathered.
RunEnd read_own_ranks(const Context& context, const LocalTrace& trace, double end) {
  RunEnd run;
  Mailbox<ChannelEntry> mail(context.exchange, [&](const ChannelEntry& entry) {
    const auto channel = run.backlogs.try_emplace({entry.receiver, entry.sender, entry.comm, entry.tag}).first;
    channel->second.merge(entry.backlog);
    if (channel->second.messages == 0) run.backlogs.erase(channel);
  });
  for (const TracedProcess& process : trace.processes) {
    ProcessEnd own = read_process_end(context, *trace.paths, process, end);
    run.ranks.push_back(std::move(own.state));
    run.has_failed |= own.has_run_failed;
    for (const auto& [channel, backlog] : own.messages) {
      const auto [receiver, sender, comm, tag] = channel;
      mail.post(context.owner(Rank{receiver}), ChannelEntry{receiver, sender, comm, tag, backlog});
    }
  }
  mail.finish();
  std::erase_if(run.backlogs, [](const auto& channel) { return channel.second.messages < 0; });
  return run;
}

}  // namespace

CutShort examine_end(const Context& context, const LocalTrace& trace, const Overview& overview, DefectLog& defects) {
  if (!ends_in_calls(context, defects)) return {};
  context.begin_stage("last states");
  const Definitions& definitions = context.definitions;
  const double end = definitions.seconds(overview.end.value_or(0));
  RunEnd run = read_own_ranks(context, trace, end);
  std::vector<ChannelEntry> channels;
  for (const auto& [channel, backlog] : std::exchange(run.backlogs, {}))
    channels.push_back({get<0>(channel), get<1>(channel), get<2>(channel), get<3>(channel), backlog});
  channels = context.exchange.reduce(std::move(channels), concatenate);
  run.ranks = context.exchange.reduce(std::move(run.ranks), concatenate);
  run.has_failed = context.exchange.reduce(run.has_failed, [](bool& any, bool more) { any |= more; });
  if (!context.exchange.is_first()) return {};

  for (const auto& [receiver, sender, comm, tag, backlog] : channels)
    run.backlogs[{receiver, sender, comm, tag}] = backlog;
  run.begin = definitions.seconds(overview.begin.value_or(0));
  run.end = end;
  run.is_timed = definitions.parameters.contains(otf2::last_state::state);
  Dimensions dimensions{{}, {}, definitions.regions, trace.paths->tree, definitions.system};
  concatenate(dimensions.regions, trace.paths->created_regions);
  return explain_end(std::move(run), definitions, dimensions);
}

}  // namespace scout
