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
  /// It takes the `wanted` one, if that is valid.
  LoopMarker(const Evidence& evidence, const TracedProcess& process, PathId wanted) {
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
      const bool is_eligible = wanted.valid() ? master.paths[other].path == wanted : master.paths[other].is_mpi;
      if (is_eligible && (path == 0 || order(other) > order(path))) path = other;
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

/// What all ranks have in common.
struct CommonCuts {
  void merge(const CommonCuts& other) {
    if (other.ranks == 0) return;
    if (ranks == 0) *this = {0, other.meetings, other.iterations, other.marker};
    const auto common = [](std::uint64_t a, std::uint64_t b) { return a == 0 || b == 0 ? 0 : std::gcd(a, b); };
    *this = {ranks + other.ranks, common(meetings, other.meetings), common(iterations, other.iterations),
             marker == other.marker ? marker : PathId()};
  }

  std::uint64_t ranks = 0;
  std::uint64_t meetings = 0;    ///< the most parts into which each rank's collectives divide
  std::uint64_t iterations = 0;  ///< and the calls of its marker
  PathId marker;                 ///< if all have the same
};

struct Markers {
  Markers() = default;
  Markers(const Evidence& evidence, PathId wanted) {
    for (const TracedProcess& process : evidence.run.trace.processes) {
      const LoopMarker& marker = by_rank.emplace_back(evidence, process, wanted);
      common.merge({1, marker.collectives, marker.count, process.master().paths[marker.path].path});
    }
    common = evidence.run.context.exchange.all_reduce(common, std::mem_fn(&CommonCuts::merge));
  }

  std::vector<LoopMarker> by_rank;  ///< of this worker
  CommonCuts common;
};

/// Programs leave out empty messages, so the ranks' most frequent calls need not correspond. Then it tries the most
/// frequent call of messages that all ranks make equally often.
Markers find_markers(const Evidence& evidence) {
  Markers markers(evidence, {});
  // Different calls may agree in number only because one rank sends what another receives.
  const std::uint64_t to_beat =
      markers.common.marker.valid() ? markers.common.iterations * 8 : markers.common.iterations / 8;
  PathId steady;
  auto most = static_cast<double>(to_beat);
  for (const auto& [quantity, path, calls] : evidence.of(Quantity::calls)) {
    const bool is_equal = calls.sum() == calls.largest() * evidence.ranks;
    if (is_equal && calls.largest() > most && evidence.at(Quantity::messages, path).sum() > 0)
      std::tie(steady, most) = std::pair(path, calls.largest());
  }
  if (!steady.valid()) return markers;
  Markers others(evidence, steady);
  return others.common.iterations > to_beat ? others : markers;
}

}  // namespace

Phases find_phases(const Evidence& evidence, std::size_t most) {
  const Context& context = evidence.run.context;
  const Markers markers = most == 1 ? Markers() : find_markers(evidence);
  const CommonCuts& all = markers.common;
  // Different markers lie at different places in an iteration, so they only serve if collectives are rare.
  const std::uint64_t meetings = all.meetings;
  const bool are_rare = meetings < 16 && (all.marker.valid() || meetings * 8 < all.iterations);
  const bool adds_detail = all.marker.valid() && meetings + all.iterations < most;
  const std::uint64_t iterations = are_rare || adds_detail ? all.iterations : 0;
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
    const auto marker = [&]() -> const LoopMarker& { return markers.by_rank[process.rank - phases.bounds.first]; };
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
