#include "analyzer/sweep/dependencies.hpp"

#include "model/limits.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

constexpr int row_bits = 28;
constexpr Limit most_rows{(1 << row_bits) - 1, "collectives, teams or barriers in one process"};

}  // namespace

Steps::Steps(const TracedProcess& process, const ProcessMatches& matches, const Dependencies& dependencies,
             const Threading& threading, SweepPurpose purpose, Column<std::uint64_t>& scratch)
    : process_(process),
      matches_(matches),
      threading_(threading),
      sends_(dependencies.sends[process.rank]),
      sizes_(dependencies.collectives[process.rank]) {
  scratch.clear();
  const auto add = [&](Position position, Source source, std::size_t row) {
    most_rows.check(row);
    scratch.push_back(std::uint64_t{position} << 32 | std::uint64_t(source) << row_bits | row);
  };

  for (std::size_t i = 0; i < matches.collectives.size(); ++i) {
    const Collective& row = matches_.collectives[i];
    const bool is_setup = row.sequence == Sequence::init || row.sequence == Sequence::finalize;
    if (purpose == SweepPurpose::ideal_network ? is_setup : row.role.is_inferred) continue;
    const bool sends = row.role.is_scan ? sizes_[i].senders > 0 : row.role.is_awaited;
    const bool receives = row.role.is_scan ? sizes_[i].receivers > 0 : row.role.awaits;
    if (sends) add(row.posting, Source::collective_begin, i);
    if (receives) add(row.completion, Source::collective_end, i);
  }

  if (purpose == SweepPurpose::ideal_network) {
    std::span<Handshake> rest = dependencies.handshakes.rows();
    take_while(rest, [&](const Handshake& h) { return h.at.location < process.master().location; });
    handshakes_ =
        take_while(rest, [&](const Handshake& h) { return h.at.location <= process.threads.back().location; });
    for (std::size_t i = 0; i < handshakes_.size(); ++i) {
      const Ref at = handshakes_[i].at;
      add(process.threads[at.location - process.master().location].first_position + at.position, Source::handshake, i);
    }
  } else {
    for (std::size_t thread = 0; thread < threading.records.size(); ++thread) {
      const Position first = process.threads[thread].first_position;
      const ThreadRecords& records = threading.records[thread];
      for (std::size_t i = 0; i < records.memberships.size(); ++i) {
        const Membership& member = records.memberships[i];
        const Team& team = threading.teams[member.team];
        const Fork* fork = threading.fork_of(team);
        if (fork == nullptr) continue;
        if (team.master == thread) add(first + fork->position, Source::fork, i);
        add(first + member.begin_position, Source::team_begin, i);
        if (fork->join == absent) continue;
        add(first + member.end_position, Source::team_end, i);
        if (team.master == thread) add(first + fork->join, Source::join, i);
      }
      for (std::size_t i = 0; i < records.barriers.size(); ++i) {
        if (records.barriers[i].instance == absent) continue;
        add(first + records.barriers[i].enter, Source::barrier_enter, i);
        add(first + records.barriers[i].leave, Source::barrier_leave, i);
      }
    }
  }
  sort_by(scratch, std::identity());
  others_ = scratch.rows();
}

Step Steps::other_step(const Thread& thread, std::uint64_t other) const {
  const Position position = position_of(other) - thread.first_position;
  const auto source = static_cast<Source>(other >> row_bits & 15);
  const std::size_t row = other & most_rows.most;
  if (source >= Source::fork) return team_step(thread, position, source, row);
  Step step = source != Source::handshake
                  ? collective_step(position, source, row)
                  : Step{position,
                         0,
                         handshakes_[row].is_sender ? Step::Action::receive : Step::Action::send,
                         {Dependency::Kind::handshake, handshakes_[row].send.location, handshakes_[row].send.position}};
  step.time += thread.call_at(position).enter;
  return step;
}

Step Steps::collective_step(Position position, Source source, std::size_t row) const {
  const Collective& collective = matches_.collectives[row];
  const DependencyRole role = collective.role;
  const DependencySizes sizes = sizes_[row];
  Dependency dependency{Dependency::Kind::collective, collective.dependency.owner, collective.dependency.number};
  if (source == Source::collective_begin) {
    const Step::Action action = role.relays ? Step::Action::relay : Step::Action::send;
    return {position, collective.begin_offset, action, dependency, sizes.senders, {}, !role.is_awaited};
  }
  dependency.number = role.is_scan ? dependency.number - 1 : role.is_inter ? dependency.number ^ 1 : dependency.number;
  return {position, collective.end_offset, Step::Action::receive, dependency, sizes.receivers, {}, !role.awaits};
}

// Each team has a dependency for its fork and one for its join. Those of the barriers follow.
Step Steps::team_step(const Thread& thread, Position position, Source source, std::size_t row) const {
  using enum Step::Action;
  const ThreadRecords& records = threading_.records[thread.location - process_.master().location];
  const auto dependency = [&](std::size_t number) {
    return Dependency{Dependency::Kind::team, process_.master().location, static_cast<std::uint32_t>(number)};
  };
  if (source == Source::barrier_enter || source == Source::barrier_leave) {
    const Barrier& barrier = records.barriers[row];
    const Call call = thread.call_at(position);
    const bool enters = source == Source::barrier_enter;
    return {position, enters ? call.enter : call.leave, enters ? send : receive,
            dependency(2 * threading_.teams.size() + barrier.instance),
            threading_.teams[records.memberships[barrier.membership].team].size};
  }
  const Membership& member = records.memberships[row];
  const Team& team = threading_.teams[member.team];
  const Fork& fork = *threading_.fork_of(team);
  const std::size_t first_number = std::size_t{2} * member.team;
  switch (source) {
    case Source::fork: return {position, fork.time, send, dependency(first_number)};
    case Source::team_begin: return {position, member.begin, receive, dependency(first_number), team.size};
    case Source::team_end:
      return {position, member.begin + member.duration, send, dependency(first_number + 1), team.size};
    default: return {position, fork.time + fork.duration, receive, dependency(first_number + 1)};
  }
}

}  // namespace scout
