#include "analyzer/diagnose/evidence.hpp"

#include "insight/sums.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

Stretch window_of(const Thread& master, const Slice<Collective>& collectives) {
  Stretch window = master.whole();
  for (const Collective& row : collectives) {
    if (row.completion >= master.positions) continue;
    if (row.sequence == Sequence::init) window.begin_row = master.row_at(row.completion);
    if (row.sequence == Sequence::finalize) window.end_row = master.row_at(row.posting);
  }
  return {window.begin_row, std::max(window.begin_row, window.end_row)};
}

/// Tallies one thread after the other.
class Collector {
 public:
  explicit Collector(Evidence& evidence) : evidence_(evidence), run_(evidence.run) {}

  void add(const TracedProcess& process) {
    for (std::size_t i = 0; i < process.threads.size(); ++i) {
      const Thread& thread = process.threads[i];
      paths_ = thread.paths.size();
      own_.assign(paths_ * quantities, 0);
      if (i == 0) add_master(process);
      if (i == 0) add_blocking_work(thread);
      add_teams(thread, i == 0, run_.waits.team_losses[process.rank].has_locks);
      for (const Volume& volume : thread.volumes) own(Quantity::bytes, thread.calls[volume.row].path) += volume.bytes;
      for (std::size_t at = 0; at < own_.size(); ++at) {
        if (own_[at] > 0) add(Quantity(at / paths_), thread.paths[at % paths_].path, own_[at]);
      }
    }
  }

  /// The bytes of a call that completes a receive count twice, if they are many. They only tell small from large.
  void add_counts(const Values& values) {
    std::vector<bool> is_counted;
    for (PathId path{0}; const Purpose& purpose : evidence_.purposes) {
      is_counted.push_back(is_mpi(purpose.category) || evidence_.region_of(path).role == "file io");
      ++path;
    }
    const auto count = [&](Quantity quantity, std::initializer_list<Metric> metrics) {
      for (const Metric metric : metrics) {
        for (const Cell& cell : values[index(metric)]) {
          if (is_counted[cell.path]) add(quantity, cell.path, std::llrint(cell.value));
        }
      }
    };
    using enum Metric;
    count(Quantity::calls, {visits});
    count(Quantity::messages, {comms_send, comms_recv});
    count(Quantity::exchanges, {comms_cxch});
    count(Quantity::bytes, {bytes_sent, bytes_rcvd, bytes_cout, bytes_put, bytes_get, io_bytes_read, io_bytes_written});
    for (const auto& [quantity, metric] :
         {std::pair(Quantity::preempted, off_cpu_preempted), std::pair(Quantity::sleeping, off_cpu_sleeping)}) {
      for (const Cell& cell : values[index(metric)]) {
        if (evidence_.purposes[cell.path].category != Category::startup)
          add(quantity, cell.path, std::llrint(cell.value * run_.context.definitions.ticks_per_second));
      }
    }
  }

  void finish() {
    Exchange& exchange = run_.context.exchange;
    std::vector<Evidence::Entry> entries;
    for (const auto& [key, tally] : tallies_) entries.push_back({Quantity(key.first), key.second, tally});
    const auto order = [](const Evidence::Entry& entry) { return std::pair(entry.quantity, entry.path.index()); };
    sort_by(entries, order);
    evidence_.entries = exchange.all_reduce(std::move(entries), [&](auto& all, const auto& more) {
      std::vector<Evidence::Entry> both;
      std::ranges::merge(std::exchange(all, {}), more, std::back_inserter(both), {}, order, order);
      for (const Evidence::Entry& entry : both)
        !all.empty() && order(all.back()) == order(entry) ? all.back().tally.merge(entry.tally) : all.push_back(entry);
    });
    evidence_.waiting = exchange.all_reduce(evidence_.waiting, std::mem_fn(&Tally::merge));
    evidence_.least_waiting =
        exchange.all_reduce(least_waiting_, [](Ticks& least, Ticks other) { least = std::min(least, other); });
  }

 private:
  static constexpr std::size_t quantities = static_cast<std::size_t>(Quantity::bytes) + 1;

  Ticks& own(Quantity quantity, LocalPath path) { return own_[static_cast<std::size_t>(quantity) * paths_ + path]; }
  void add(Quantity quantity, PathId path, std::int64_t value) {
    if (path.valid()) tallies_[{static_cast<std::uint8_t>(quantity), path}].add(value);
  }

  void add_master(const TracedProcess& process) {
    const Thread& master = process.master();
    const Stretch window = evidence_.windows[process.rank] =
        window_of(master, run_.matches.processes[process.rank].collectives);
    times_.append(master.totals.rows());
    for (const Stretch outside : {Stretch{0, window.begin_row}, Stretch{window.end_row, master.last_row()}})
      master.for_each_term(outside, [&](LocalPath path, Ticks ticks) { times_[path] -= ticks; });
    const double share_of_workers = 1 - 1 / run_.team_size(process.rank);
    for (LocalPath path = 0; path < paths_; ++path) {
      own(Quantity::activity, path) = times_[path];
      const PathInfo& info = master.paths[path];
      if (info.is_computation && !evidence_.is_parallel[info.path] && !is_system_time(evidence_.region_of(info.path)))
        own(Quantity::serial_saving, path) = std::llrint(share_of_workers * static_cast<double>(times_[path]));
    }
    evidence_.times[process.rank] = times_.cut();

    Ticks waiting = 0;
    for (const SyncPoint& point : run_.waits.points[master.location]) {
      const Pattern& pattern = describe(point.sync.kind());
      const Ticks wait = point.wait;
      waiting += pattern.is_for_devices() ? 0 : wait;
      own(Quantity::activity, point.path) -= wait;
      if (pattern.is_for_progress()) own(Quantity::waiting_for_progress, point.path) += wait;
      if (pattern.id == WaitKind::barrier) own(Quantity::waiting_at_barriers, point.path) += wait;
      if (pattern.passes_turns() && master.paths[point.path].kind != RegionKind::send_receive)
        own(Quantity::waiting_in_turn, point.path) += wait;
    }
    evidence_.waiting.add(waiting);
    least_waiting_ = std::min(least_waiting_, waiting);
  }

  void add_blocking_work(const Thread& master) {
    const auto location_of = [](const CausePoint& point) { return point.cause.location; };
    Ticks& all = evidence_.blocking.emplace_back();
    std::uint32_t last = 0;
    for (const CausePoint& point : rows_with(run_.waits.cause_points.rows(), master.location, location_of)) {
      if (!point.is_return) continue;
      const std::uint32_t row = master.row_at(point.cause.position);
      if (row == std::exchange(last, row)) continue;
      master.for_each_term({row - 1, row}, [&](LocalPath path, Ticks ticks) {
        if (!master.paths[path].is_computation) return;
        own(Quantity::blocking_progress, path) += ticks;
        all += ticks;
      });
    }
  }

  void add_teams(const Thread& thread, bool is_master, bool has_locks) {
    for (const TeamLosses::InPath& sums : run_.team_losses(thread.location)) {
      own(Quantity::lateness, sums.path) = sums.lateness;
      own(Quantity::net_lateness, sums.path) = sums.net_lateness;
      own(Quantity::team_delays, sums.path) = sums.delays;
      if (is_master) own(Quantity::management, sums.path) = sums.management;
    }
    if (!has_locks) return;
    for (const SyncPoint& point : run_.waits.points[thread.location]) {
      if (describe(point.sync.kind()).is_contention()) own(Quantity::waiting_for_locks, point.path) += point.wait;
    }
  }

  Evidence& evidence_;
  const RecordedRun& run_;
  std::size_t paths_ = 0;
  std::vector<Ticks> own_;  ///< of the current thread, by quantity and local path
  Column<Ticks> times_;
  Ticks least_waiting_ = std::numeric_limits<Ticks>::max();
  boost::unordered_flat_map<std::pair<std::uint8_t, PathId>, Tally> tallies_;
};

}  // namespace

Evidence::Evidence(const RecordedRun& run, const Values& values)
    : run(run),
      ranks(static_cast<double>(run.context.definitions.system.processes.size())),
      is_parallel(run.trace.path_count()),
      synchronises(run.trace.path_count()),
      windows(run.context.by_rank<Stretch>()),
      times(run.context.by_rank<Slice<Ticks>>()) {
  const Definitions& definitions = run.context.definitions;
  const CallTree& tree = run.trace.paths->tree;
  purposes = scout::purposes(tree, [&](PathId path) -> const Region& { return region_of(path); });
  for (PathId path{0}; path < tree.size(); ++path) {
    const auto [parent, region] = tree[path];
    const bool starts_threads = region_of(path).kind == RegionKind::parallel_region;
    is_parallel[path] = starts_threads || region == definitions.tasks || (parent.valid() && is_parallel[parent]);
    if (!starts_threads && purposes[path].category != Category::mpi) continue;
    for (PathId caller = parent; caller.valid() && !synchronises[caller]; caller = tree[caller].parent)
      synchronises[caller] = true;
  }

  Collector collector(*this);
  for (const TracedProcess& process : run.trace.processes) collector.add(process);
  collector.add_counts(values);
  collector.finish();
  find_file_work(*this);
}

PathId Evidence::function_at(PathId path) const {
  const CallTree& tree = run.trace.paths->tree;
  while (is_detail(region_of(path)) && tree[path].parent.valid()) path = tree[path].parent;
  return path;
}

PathId Evidence::representative(std::vector<double> weights) const {
  const CallTree& tree = run.trace.paths->tree;
  PathId found{std::ranges::max_element(weights) - weights.begin()};
  const double most = std::reduce(weights.begin(), weights.end()) * 2 / 3;
  const std::vector<double> inclusive = with_callees(std::move(weights), tree);
  for (PathId path{0}; path < tree.size(); ++path) {
    if (inclusive[path] >= most && most > 0 && !synchronises[path] && tree[path].parent.valid()) found = path;
  }
  // A function without a name is better known by one that it calls.
  PathId named;
  for (PathId path{0}; path < tree.size() && is_unnamed(region_of(found)); ++path) {
    PathId caller = tree[path].parent;
    while (caller.valid() && caller != found && is_unnamed(region_of(caller))) caller = tree[caller].parent;
    if (caller != found || is_unnamed(region_of(path)) || inclusive[path] < inclusive[found] / 3) continue;
    if (!named.valid() || inclusive[path] > inclusive[named]) named = path;
  }
  return function_at(named.valid() ? named : found);
}

}  // namespace scout
