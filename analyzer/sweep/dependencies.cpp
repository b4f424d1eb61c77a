#include "analyzer/sweep/dependencies.hpp"

#include "model/limits.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

/// The rows that lie in a process, of a table that is sorted by the record `where`.
template <class Row>
std::span<Row> rows_in(const TracedProcess& process, const Slice<Row>& table, Ref Row::*where) {
  std::span<Row> rest = table.rows();
  take_while(rest, [&](const Row& row) { return (row.*where).location < process.master().location; });
  return take_while(rest, [&](const Row& row) { return (row.*where).location <= process.threads.back().location; });
}

}  // namespace

Steps::Steps(const TracedProcess& process, const Matches& matches, Column<std::uint64_t>& scratch)
    : process_(process),
      matches_(matches.processes[process.rank]),
      sends_(matches.dependencies.sends[process.rank]),
      sizes_(matches.dependencies.collectives[process.rank]),
      others_(scratch) {
  others_.clear();
}

Steps::Steps(const TracedProcess& process, const Matches& matches, const Threading& threading,
             Column<std::uint64_t>& scratch)
    : Steps(process, matches, scratch) {
  threading_ = &threading;
  add_collectives([](const Collective& row) { return !row.role.is_inferred; });
  for (std::size_t thread = 0; thread < threading.records.size(); ++thread) add_teams(thread);
}

Steps::Steps(const TracedProcess& process, const Matches& matches, const Waits& waits, Column<std::uint64_t>& scratch)
    : Steps(process, matches, scratch) {
  add_collectives(
      [](const Collective& row) { return row.sequence != Sequence::init && row.sequence != Sequence::finalize; });
  add_handshakes(matches.dependencies);
  add_waits(waits);
}

// Each source comes nearly in order, so merging beats sorting all.
void Steps::end_source() {
  sort_by(others_.rows().subspan(merged_), std::identity());
  std::inplace_merge(others_.begin(), others_.begin() + std::exchange(merged_, others_.size()), others_.end());
}

void Steps::add(Position position, Source source, std::size_t row) {
  constexpr Limit most_rows{row_mask, "collectives, waits, teams or barriers in one process"};
  most_rows.check(row);
  others_.push_back(std::uint64_t{position} << 32 | std::uint64_t(source) << row_bits | row);
}

void Steps::add_collectives(bool (*counts)(const Collective&)) {
  for (std::size_t i = 0; i < matches_.collectives.size(); ++i) {
    const Collective& row = matches_.collectives[i];
    if (!counts(row)) continue;
    const bool sends = row.role.is_scan ? sizes_[i].senders > 0 : row.role.is_awaited;
    const bool receives = row.role.is_scan ? sizes_[i].receivers > 0 : row.role.awaits;
    if (sends) add(row.posting, Source::collective_begin, i);
    if (receives) add(row.completion, Source::collective_end, i);
  }
  end_source();
}

void Steps::add_handshakes(const Dependencies& dependencies) {
  handshakes_ = rows_in(process_, dependencies.handshakes, &Handshake::at);
  for (std::size_t i = 0; i < handshakes_.size(); ++i)
    add(position_in_process(handshakes_[i].at), Source::handshake, i);
  end_source();
}

void Steps::add_waits(const Waits& waits) {
  causes_ = rows_in(process_, waits.cause_points, &CausePoint::cause);
  for (std::size_t i = 0; i < causes_.size(); ++i) {
    if (causes_[i].is_dependency) add(position_in_process(causes_[i].cause), Source::cause, i);
  }
  end_source();
  for (const Thread& thread : process_.threads) {
    const Slice<SyncPoint>& points = waits.points[thread.location];
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (is_dependency(thread, points[i])) add(thread.first_position + points[i].position, Source::wait, i);
    }
  }
  end_source();
}

void Steps::add_teams(std::size_t thread) {
  const Position first = process_.threads[thread].first_position;
  const ThreadRecords& records = threading_->records[thread];
  for (std::size_t i = 0; i < records.memberships.size(); ++i) {
    const Membership& member = records.memberships[i];
    const Team& team = threading_->teams[member.team];
    const Fork* fork = threading_->fork_of(team);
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
  end_source();
}

// Each team has a dependency for its fork and one for its join. Those of the barriers follow.
Step Steps::team_step(const Thread& thread, Position position, Source source, std::size_t row) const {
  using enum Step::Action;
  const ThreadRecords& records = threading_->records[thread.location - process_.master().location];
  const auto dependency = [&](std::size_t number) {
    return Dependency{Dependency::Kind::team, process_.master().location, static_cast<std::uint32_t>(number)};
  };
  if (source == Source::barrier_enter || source == Source::barrier_leave) {
    const Barrier& barrier = records.barriers[row];
    const Call call = thread.call_at(position);
    const bool enters = source == Source::barrier_enter;
    return {position, enters ? call.enter : call.leave, enters ? send : receive,
            dependency(2 * threading_->teams.size() + barrier.instance),
            threading_->teams[records.memberships[barrier.membership].team].size};
  }
  const Membership& member = records.memberships[row];
  const Team& team = threading_->teams[member.team];
  const Fork& fork = *threading_->fork_of(team);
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
