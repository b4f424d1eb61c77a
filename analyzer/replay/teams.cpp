#include <array>
#include <limits>
#include <map>

#include "analyzer/replay/assemble.hpp"
#include "model/limits.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

/// Time that is added to the stretch after a call row.
struct Term {
  std::uint32_t row;
  LocalPath path;
  Compact ticks;
};

/// A term joins one of the same path if there is one, so the timeline hardly grows.
void add_terms(Thread& thread, Column<Term>& terms, Column<timeline::Word>& timeline) {
  sort_by(terms, [](const Term& term) { return term.row; });
  for (const Term& term : terms) thread.totals[term.path] += term.ticks;
  timeline.room(thread.timeline.size() + (terms.size() + 1) * timeline::longest_term);
  timeline::Word* out = timeline.end();
  Term* next = terms.begin();
  for (std::uint32_t row = 0; row < thread.last_row(); ++row) {
    Term* first = next;
    while (next != terms.end() && next->row == row) ++next;
    const auto anchor = static_cast<std::uint32_t>(out - timeline.begin());
    thread.for_each_term({row, row + 1}, [&](LocalPath path, Ticks ticks) {
      for (Term& term : std::span(first, next)) ticks += term.path == path ? Ticks{std::exchange(term.ticks, 0)} : 0;
      timeline::put(out, path, ticks);
    });
    for (const Term& term : std::span(first, next)) timeline::put(out, term.path, term.ticks);
    thread.timeline.consumed(thread.calls[row].anchor);
    thread.calls[row].anchor = anchor;
  }
  timeline.truncate_at(out);
  limits::timeline_words.check(timeline.size());
  thread.calls.back().anchor = next_row(timeline);
  thread.timeline = timeline.cut();
}

}  // namespace

Threading form_teams(const TracedProcess& process, std::span<Replayed> replayed, Column<Team>& teams) {
  const auto has_none = [](const Replayed& r) { return r.records.memberships.empty() && r.records.locks.empty(); };
  if (std::ranges::all_of(replayed, has_none)) return {};
  Threading threading;
  for (Replayed& location : replayed) threading.records.push_back(std::move(location.records));
  struct Series {
    std::vector<std::uint32_t> instances;
    std::uint32_t thread = absent;
    std::uint32_t count = 0;  ///< on that thread
  };
  boost::unordered_flat_map<std::uint32_t, Series> by_communicator;
  std::vector<std::uint32_t> common_barriers;  // by team
  for (std::uint32_t thread = 0; thread < process.threads.size(); ++thread) {
    const ThreadRecords& records = threading.records[thread];
    std::vector<std::uint32_t> barriers(records.memberships.size());
    for (const Barrier& barrier : records.barriers) ++barriers[barrier.membership];
    for (std::uint32_t i = 0; i < records.memberships.size(); ++i) {
      Membership& member = records.memberships[i];
      Series& series = by_communicator[member.team];
      if (std::exchange(series.thread, thread) != thread) series.count = 0;
      if (series.count == series.instances.size()) {
        series.instances.push_back(next_row(teams));
        teams.push_back({std::numeric_limits<Ticks>::max(), 0, absent, absent, 0});
        common_barriers.push_back(absent);
      }
      Team& team = teams[member.team = series.instances[series.count++]];
      threading.largest_team = std::max(threading.largest_team, ++team.size);
      common_barriers[member.team] = std::min(common_barriers[member.team], barriers[i]);
      if (member.fork != absent) std::tie(team.master, team.membership) = std::pair(thread, i);
      if (member.region == absent) continue;
      const Thread& own = process.threads[thread];
      team.first_entry = std::min<Ticks>(team.first_entry, own.calls[own.row_at(member.region)].enter);
    }
  }
  threading.teams = teams.cut();

  for (std::size_t team = 0; team < common_barriers.size(); ++team) {
    threading.teams[team].first_barrier = threading.barrier_instances;
    threading.barrier_instances += common_barriers[team];
  }
  for (const ThreadRecords& records : threading.records) {
    for (Barrier& barrier : records.barriers) {
      const std::uint32_t team = records.memberships[barrier.membership].team;
      barrier.instance =
          barrier.instance < common_barriers[team] ? threading.teams[team].first_barrier + barrier.instance : absent;
    }
  }
  return threading;
}

std::vector<Amount> move_management_time(Thread& thread, const Replayed& replayed, const Threading& threading,
                                         std::span<const Membership> memberships, Column<timeline::Word>& timelines) {
  Column<Term> terms;
  std::map<LocalPath, std::pair<Ticks, Ticks>> sums;  // of fork and join times
  for (const Membership& member : memberships) {
    if (member.region == absent) continue;
    const auto [fork, join] = threading.management_time(thread, member);
    const std::uint32_t row = thread.row_at(member.region);
    const LocalPath path = thread.calls[row].path;
    const LocalPath parent = replayed.nodes[path].parent;
    const LocalPath caller = replayed.nodes[parent].attachment == Attachment::none ? parent : 0;
    // The anchor of the region's Enter lies before the fork time.
    const std::array moves{Term{row - 1, caller, -fork}, Term{row, path, fork}, Term{member.leave_row, caller, -join},
                           Term{member.leave_row, path, join}};
    terms.append(moves);
    auto& [forking, joining] = sums[path];
    forking += fork;
    joining += join;
  }
  if (!terms.empty()) add_terms(thread, terms, timelines);

  std::vector<Amount> amounts;
  for (const auto& [path, times] : sums) {
    const auto both = static_cast<double>(times.first + times.second);
    amounts.push_back({path, index(Metric::omp_fork), static_cast<double>(times.first)});
    amounts.push_back({path, index(Metric::omp_management), both});
    amounts.push_back({path, index(Metric::time), both});
  }
  return amounts;
}

}  // namespace scout
