#include "analyzer/causes/cause_intervals.hpp"

#include "analyzer/causes/last_synchronisations.hpp"
#include "model/sort.hpp"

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

  void run(const ByLocation<Thread>& threads) {
    for (const Thread& thread : threads) {
      points_ = waits_.points[thread.location].size();
      activity_.turn_to(thread, waits_.points[thread.location]);
      last_syncs_.walk(
          thread, [&](const CausePoint& cause_point, Place place) { send_to_waiter(cause_point, place); },
          [&](const SyncPoint& point, Place place) {
            const bool is_cause = point.cause.key() == Ref{thread.location, point.position}.key();
            const Family family = describe(point.sync.kind()).family;
            if (is_cause && (family == Family::collective || family == Family::team)) send_to_members(point, place);
          });
      intervals_.upstream_[thread.location] = upstream_.cut();
    }
    mail_.finish();
  }

 private:
  /// Appends an interval to `written_`.
  void write(const IntervalStart& start, Place end) {
    activity_.measure(start, end, true);
    Ticks waiting = 0;
    PathId main_wait;
    activity_.waiting.for_each([&](PathId path, Ticks ticks) {
      const Ticks lead = waiting == 0 ? 1 : ticks - activity_.waiting[main_wait];
      if (lead > 0 || (lead == 0 && path < main_wait)) main_wait = path;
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
    activity_.time.for_each([&](PathId path, Ticks ticks) { codec_.put(out, path, ticks); });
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
    reset(known_);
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

  /// Takes the ranks in ascending order. Each worker gets each interval once.
  void add(Ref cause, Rank rank, const IntervalStart& start, Place end) {
    const WorkerId worker = context_.owner(rank);
    if (worker != addressee_) send_runs(cause);
    if (!runs_.empty() && start.order == last_order_) return;
    addressee_ = worker;
    last_order_ = start.order;
    const auto [entry, is_new] = known_.try_emplace(start.order);
    Known& known = entry->second;
    if (is_new) {
      known.begin = written_.size();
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
    intervals_.offsets_[head.waiter][head.point] = intervals_.bytes_.size();
    intervals_.bytes_.append({interval, head.size});
  }

  void receive(const SharedIntervals& head, const std::byte* intervals) {
    intervals_.shared_.push_back({head.cause.key(), intervals_.bytes_.size()});
    intervals_.bytes_.append({intervals, head.size});
  }

  struct Known {
    std::size_t begin = 0;
    std::size_t end = 0;
    WorkerId sent_to;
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
  boost::unordered_flat_map<std::uint32_t, Known> known_;  ///< by the start of the interval
  WorkerId addressee_;
  std::uint32_t last_order_ = 0;
  std::vector<Run> runs_;
  Bytes body_;
  Column<std::byte> message_;
};

CauseIntervals::CauseIntervals(const Context& context, const LocalTrace& trace, const Waits& waits)
    : offsets_(context.by_location<Slice<std::uint64_t>>()), upstream_(context.by_location<Slice<PointRange>>()) {
  Column<std::uint64_t> offsets;
  for (const Thread& thread : trace.threads) {
    offsets.extend(waits.points[thread.location].size());
    offsets_[thread.location] = offsets.cut();
  }
  IntervalSender(context, trace, waits, *this).run(trace.threads);
  sort_by(shared_, [](const Shared& shared) { return shared.cause; });
}

// A thread asks for the intervals of one cause in order, so the next is seldom far.
const CauseIntervals::Shared& CauseIntervals::shared_by(Ref cause) const {
  constexpr std::size_t near = 8;
  std::size_t& found = last_found_[cause.location % last_found_.size()];
  const Shared* close = shared_.begin() + std::min(found + near, shared_.size() - 1);
  const bool is_near = shared_[found].cause <= cause.key() && cause.key() <= close->cause;
  const std::span<const Shared> range = is_near ? std::span<const Shared>(&shared_[found], close + 1) : shared_.rows();
  found =
      static_cast<std::size_t>(&*std::ranges::lower_bound(range, cause.key(), {}, &Shared::cause) - shared_.begin());
  return shared_[found];
}

CauseInterval CauseIntervals::for_wait(const SyncPoint& wait, LocationId location, std::uint32_t point,
                                       Rank rank) const {
  if (describe(wait.sync.kind()).is_pairwise()) return read_interval(&bytes_[offsets_[location][point]]);
  const std::byte* table = &bytes_[shared_by(wait.cause).offset];
  const std::size_t count = varint::get(table);
  const auto run = [&](std::size_t index) { return unpacked<Run>(table + index * sizeof(Run)); };
  std::size_t found = 0;
  for (std::size_t step = std::bit_floor(count); step > 0; step /= 2) {
    if (found + step < count && run(found + step).first <= rank) found += step;
  }
  return read_interval(table + count * sizeof(Run) + run(found).offset);
}

}  // namespace scout
