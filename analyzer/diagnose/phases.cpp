// Ranks drift apart in time, so phases are cut at calls that correspond: at the collectives of all ranks, and at the
// iterations of the main loop.
#include <numeric>

#include "analyzer/diagnose/parts.hpp"

namespace scout {
namespace {

/// Calls `visit(row)` for the calls in the window in which all ranks take part.
void for_each_world_collective(const Evidence& evidence, const TracedProcess& process, auto visit) {
  const Thread& master = process.master();
  const Slice<Collective>& rows = evidence.run.matches.processes[process.rank].collectives;
  const Slice<DependencySizes>& sizes = evidence.run.matches.dependencies.collectives[process.rank];
  const Stretch window = evidence.windows[process.rank];
  for (std::size_t i = 0; i < rows.size() && rows[i].posting < master.positions; ++i) {
    const std::uint32_t row = master.row_at(rows[i].posting);
    const double members = std::max(sizes[i].senders, sizes[i].receivers) + 1;  // a root is not among its own receivers
    if (rows[i].role.is_complete && members >= evidence.ranks && row > window.begin_row && row < window.end_row)
      visit(row);
  }
}

/// The call path with the most call rows comes equally often in each iteration. Collectives of all ranks cut anyway.
struct LoopMarker {
  LoopMarker(const Evidence& evidence, const TracedProcess& process) {
    const Thread& master = process.master();
    const Stretch window = evidence.windows[process.rank];
    std::vector<std::uint32_t> counts(master.paths.size());
    for (std::uint32_t row = window.begin_row + 1; row < window.end_row; ++row) ++counts[master.calls[row].path];
    for_each_world_collective(evidence, process, [&](std::uint32_t row) {
      counts[master.calls[row].path] = 0;
      ++collectives;
    });
    // Of equally frequent ones, all ranks should take the same.
    const auto order = [&](LocalPath of) { return std::pair(counts[of], ~master.paths[of].path.index()); };
    for (LocalPath other = 1; other < counts.size(); ++other) {
      if (master.paths[other].is_mpi && (path == 0 || order(other) > order(path))) path = other;
    }
    count = path == 0 ? 0 : counts[path];
  }

  void for_each(const Thread& master, Stretch window, auto visit) const {
    for (std::uint32_t row = window.begin_row + 1; row < window.end_row; ++row) {
      if (master.calls[row].path == path) visit(row);
    }
  }

  LocalPath path = 0;
  std::uint64_t count = 0;
  std::uint64_t collectives = 0;
};

/// How many equal parts some count on each rank can be cut into.
struct Divisor {
  void merge(Divisor other) { *this = {std::gcd(parts, other.parts), has_zero || other.has_zero}; }
  void add(std::uint64_t count) { merge({count, count == 0}); }
  [[nodiscard]] std::uint64_t value() const { return has_zero ? 0 : parts; }

  std::uint64_t parts = 0;
  bool has_zero = false;
};

}  // namespace

Phases find_phases(const Evidence& evidence, std::size_t most) {
  const Context& context = evidence.run.context;
  std::vector<LoopMarker> markers;
  std::array<Divisor, 2> divisors;
  for (const TracedProcess& process : evidence.run.trace.processes) {
    if (most == 1) break;
    divisors[0].add(markers.emplace_back(evidence, process).collectives);
    divisors[1].add(markers.back().count);
  }
  divisors = context.exchange.all_reduce(divisors, merge_each);
  const std::uint64_t meetings = divisors[0].value();
  constexpr std::uint64_t enough_meetings = 16;
  const bool needs_loop = meetings < enough_meetings || meetings + divisors[1].value() < most;
  const std::uint64_t iterations = needs_loop ? divisors[1].value() : 0;
  const std::uint64_t cuts_each = most == 1 ? 1 : (meetings + iterations) / (most - 1) + 1;

  Phases phases{(meetings + iterations) / cuts_each + 1, context.by_rank<Slice<std::uint32_t>>()};
  Column<std::uint32_t> bounds;
  std::vector<std::uint32_t> cuts;
  const auto cut_each = [&](std::uint64_t stride) {
    return [&cuts, stride, seen = std::uint64_t{0}](std::uint32_t row) mutable {
      if (++seen == stride) cuts.push_back((seen = 0, row));
    };
  };
  for (const TracedProcess& process : evidence.run.trace.processes) {
    const Stretch window = evidence.windows[process.rank];
    cuts.clear();
    const auto marker = [&]() -> const LoopMarker& { return markers[process.rank - phases.bounds.first]; };
    if (meetings > 0) for_each_world_collective(evidence, process, cut_each(marker().collectives / meetings));
    if (iterations > 0) marker().for_each(process.master(), window, cut_each(marker().count / iterations));
    std::inplace_merge(cuts.begin(), cuts.begin() + static_cast<std::ptrdiff_t>(meetings), cuts.end());
    bounds.push_back(window.begin_row);
    for (std::size_t i = cuts_each; i <= cuts.size(); i += cuts_each) bounds.push_back(cuts[i - 1]);
    bounds.push_back(window.end_row);
    phases.bounds[process.rank] = bounds.cut();
  }
  return phases;
}

}  // namespace scout
