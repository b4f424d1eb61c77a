#include "analyzer/causes/cause_intervals.hpp"

#include "analyzer/causes/last_synchronisations.hpp"

namespace scout {
namespace {

struct PairwiseInterval {
  static constexpr bool has_tail = true;
  LocationId waiter;
  std::uint32_t point;
  std::uint32_t size;
};

struct SharedIntervals {
  static constexpr bool has_tail = true;
  Ref cause;
  std::uint32_t size;
};

/// The ranks from `first` on, up to the next run, last synchronised with the cause at the same point.
struct Run {
  Rank first;
  std::uint32_t offset;  ///< of their interval, from the end of the table
};

CauseInterval read_interval(const std::byte* at) {
  CauseInterval interval;
  interval.waiting = varint::get<Ticks>(at);
  if (interval.waiting > 0) {
    interval.upstream.begin = varint::get<std::uint32_t>(at);
    interval.upstream.end = interval.upstream.begin + varint::get<std::uint32_t>(at);
    interval.main_wait = PathId{varint::get(at)};
  }
  interval.activity = at;
  return interval;
}

}  // namespace

class IntervalSender {
 public:
  IntervalSender(const Context& context, const LocalTrace& trace, const Waits& waits, CauseIntervals& intervals)
      : context_(context),
        waits_(waits),
        intervals_(intervals),
        codec_(trace.path_count()),
        activity_(trace.path_count()),
        last_syncs_(context, waits),
        mail_(context.exchange, [this](const auto& head, const std::byte* tail) { receive(head, tail); }) {}

  [[gnu::flatten]] void run(const ByLocation<Thread>& threads) {
    for (const Thread& thread : threads) {
      points_ = waits_.points[thread.location].size();
      activity_.turn_to(thread, waits_.points[thread.location]);
      last_syncs_.walk(
          thread, [&](const CausePoint& cause_point, Place place) { send_to_waiter(cause_point, place); },
          [&](const SyncPoint& point, Place place) {
            if (point.wait != 0) note_start(intervals_.entries_[thread.location][place.point], point, place);
            const bool is_cause = point.cause.key() == Ref{thread.location, point.position}.key();
            const Family family = describe(point.sync.kind()).family;
            if (is_cause && (family == Family::collective || family == Family::team)) send_to_members(point, place);
          });
      intervals_.upstream_[thread.location] = upstream_.cut();
    }
    mail_.finish();
  }

 private:
  void note_start(CauseIntervals::Entry& entry, const SyncPoint& wait, Place place) const {
    // What a waiter did before it asked for a lock does not offset what the holder does with it.
    const IntervalStart start =
        describe(describe(wait.sync.kind()).traced_as).family == Family::lock ? IntervalStart{place}
        : wait.sync.is_among_threads()                                        ? last_syncs_.last_in_team(wait.sync)
                                       : last_syncs_.last_with(context_.rank_of(wait.cause.location));
    entry.start = start.place;
    entry.before_interval = start.before_interval;
  }

  /// Appends an interval to `written_`.
  [[gnu::noinline, gnu::flatten]] void write(const IntervalStart& start, Place end) {
    activity_.measure(start, end, true);
    Ticks waiting = 0;
    PathId main_wait;
    Ticks longest = 0;
    activity_.waiting.drain([&](PathId path, Ticks ticks) {
      if (ticks > longest || (ticks == longest && path < main_wait))
        std::tie(main_wait, longest) = std::pair(path, ticks);
      waiting += ticks;
    });
    std::byte* out = written_.room(5 * varint::longest + activity_.time.size_bound() * TimeVectorCodec::longest);
    const std::byte* head = out;
    varint::put(out, static_cast<std::uint64_t>(waiting));
    // Decided as the reader will: the sum from a damaged trace may not fit a varint.
    if (varint::get(head) > 0) {
      varint::put(out, points_ - end.point);
      varint::put(out, end.point - start.place.point);
      varint::put(out, main_wait);
      mark_upstream({start.place.point, end.point});
    }
    activity_.time.drain([&](PathId path, Ticks ticks) { codec_.put(out, path, ticks); });
    varint::put(out, 0);
    written_.truncate_at(out);
  }

  void mark_upstream(PointRange range) {
    for (; !upstream_.empty() && upstream_.back().end >= range.begin; upstream_.truncate_at(upstream_.end() - 1)) {
      range.begin = std::min(range.begin, upstream_.back().begin);
    }
    upstream_.push_back(range);
  }

  void send_to_waiter(const CausePoint& cause_point, Place place) {
    const Rank rank = context_.rank_of(cause_point.waiter);
    written_.clear();
    write(last_syncs_.last_with(rank), place);
    mail_.post(context_.owner(rank),
               PairwiseInterval{cause_point.waiter, cause_point.point, static_cast<std::uint32_t>(written_.size())},
               written_.rows());
  }

  void send_to_members(const SyncPoint& point, Place place) {
    const Rank own = context_.rank_of(point.cause.location);
    written_.clear();
    ++collectives_;
    const auto add_rank = [&](Rank rank) {
      if (rank != own) add(point.cause, rank, last_syncs_.last_with(rank), place);
    };
    switch (const std::uint32_t id = point.sync.id(); point.sync.partners()) {
      case Partners::set: waits_.rank_sets.for_each(context_.definitions, id, add_rank); break;
      case Partners::rank:
      case Partners::rank_and_own: add_rank(Rank{id}); break;
      case Partners::team: add(point.cause, own, last_syncs_.last_in_team(point.sync), place);
    }
    send_runs(point.cause);
  }

  /// Takes the ranks in ascending order. Those of one worker that have the same interval mostly share it.
  void add(Ref cause, Rank rank, const IntervalStart& start, Place end) {
    const WorkerId worker = context_.owner(rank);
    if (worker != addressee_) send_runs(cause);
    if (!runs_.empty() && start.order == last_order_) return;
    addressee_ = worker;
    last_order_ = start.order;
    Known& known = known_[start.order % known_.size()];
    if (known.collective != collectives_ || known.order != start.order) {
      known = {.collective = collectives_, .order = start.order, .begin = written_.size()};
      write(start, end);
      known.end = written_.size();
    }
    if (std::exchange(known.sent_to, worker) != worker) {
      known.offset = static_cast<std::uint32_t>(body_.size());
      body_.insert(body_.end(), written_.begin() + known.begin, written_.begin() + known.end);
    }
    runs_.push_back({rank, known.offset});
  }

  void send_runs(Ref cause) {
    if (runs_.empty()) return;
    message_.clear();
    std::byte* out = message_.room(varint::longest);
    varint::put(out, runs_.size());
    message_.truncate_at(out);
    message_.append(std::as_bytes(std::span(runs_)));
    message_.append(body_);
    runs_.clear();
    body_.clear();
    mail_.post(addressee_, SharedIntervals{cause, static_cast<std::uint32_t>(message_.size())}, message_.rows());
  }

  void receive(const PairwiseInterval& head, const std::byte* interval) {
    intervals_.entries_[head.waiter][head.point].offset = std::ssize(intervals_.bytes_);
    intervals_.bytes_.append({interval, head.size});
  }

  void receive(const SharedIntervals& head, const std::byte* intervals) {
    intervals_.shared_[head.cause.location].tables.emplace_back() = {head.cause.position,
                                                                     std::ssize(intervals_.bytes_)};
    intervals_.bytes_.append({intervals, head.size});
  }

  /// An interval in `written_`.
  struct Known {
    std::uint64_t collective = 0;
    std::uint32_t order = 0;  ///< of its start
    std::size_t begin = 0;
    std::size_t end = 0;
    WorkerId sent_to = {};
    std::uint32_t offset = 0;
  };

  const Context& context_;
  const Waits& waits_;
  CauseIntervals& intervals_;
  TimeVectorCodec codec_;
  Activity activity_;
  LastSynchronisations last_syncs_;
  std::size_t points_ = 0;  ///< of the thread at hand
  Column<std::byte> written_;
  Column<PointRange> upstream_;
  Mailbox<PairwiseInterval, SharedIntervals> mail_;

  // Of the collective at hand.
  std::uint64_t collectives_ = 0;
  std::array<Known, 32> known_;
  WorkerId addressee_;
  std::uint32_t last_order_ = 0;
  std::vector<Run> runs_;
  Bytes body_;
  Column<std::byte> message_;
};

CauseIntervals::CauseIntervals(const Context& context, const LocalTrace& trace, const Waits& waits)
    : entries_(context.by_location<Slice<Entry>>()), upstream_(context.by_location<Slice<PointRange>>()) {
  Column<Entry> entries;
  for (const Thread& thread : trace.threads) {
    entries.extend(waits.points[thread.location].size());
    entries_[thread.location] = entries.cut();
  }
  IntervalSender(context, trace, waits, *this).run(trace.threads);
}

// GCC drops the call of a function that only prefetches.
[[gnu::always_inline]] inline void CauseIntervals::look_ahead(std::size_t point) const {
  constexpr std::size_t distance = 8;
  __builtin_prefetch(bytes_.data() + current_[std::min(point + distance, current_.size() - 1)].offset);
}

// Intervals lie in the order in which they came. Finding all of a thread's at once lets their loads overlap.
void CauseIntervals::turn_to(const Thread& thread, Rank rank, std::span<const SyncPoint> points) {
  current_ = std::move(entries_[thread.location]);
  const auto is_shared = [](const SyncPoint& point) {
    return point.wait != 0 && !describe(point.sync.kind()).is_pairwise();
  };
  for (std::size_t i = 0; i < points.size() && !shared_.empty(); ++i) {
    if (!is_shared(points[i])) continue;
    const auto cause = points[i].cause;
    auto& [tables, last] = shared_.at(cause.location);
    last = partition_near(std::span(tables), last, [&](const Table& table) { return table.cause <= cause.position; });
    current_[i].offset = tables.at(last - 1).offset;
    for (const std::size_t ahead : {4U, 9U, 14U})
      __builtin_prefetch(&tables[std::min(last + ahead, tables.size() - 1)]);
  }
  for (std::size_t i = 0; i < points.size() && !shared_.empty(); ++i) {
    look_ahead(i);
    if (!is_shared(points[i])) continue;
    const std::byte* table = bytes_.data() + current_[i].offset;
    const std::size_t count = varint::get(table);
    const auto run = [&](std::size_t index) { return unpacked<Run>(table + index * sizeof(Run)); };
    std::size_t found = 0;
    for (std::size_t step = std::bit_floor(count); step > 0; step /= 2) {
      if (found + step < count && run(found + step).first <= rank) found += step;
    }
    current_[i].offset = table + count * sizeof(Run) + run(found).offset - bytes_.data();
  }
}

WaitIntervals CauseIntervals::for_wait(std::uint32_t point) const {
  look_ahead(point);
  const Entry& entry = current_[point];
  return {{entry.start, 0, entry.before_interval}, read_interval(bytes_.data() + entry.offset)};
}

}  // namespace scout
