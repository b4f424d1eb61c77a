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

/// The ranks from `first` on, up to the next run, last met the cause at the same point.
struct Run {
  Rank first;
  std::uint32_t offset;  ///< of their account, from the end of the table
};

CauseInterval read_interval(const std::byte* at) {
  CauseInterval account;
  account.waiting = varint::get<Ticks>(at);
  if (account.waiting > 0) {
    account.upstream.begin = varint::get<std::uint32_t>(at);
    account.upstream.end = account.upstream.begin + varint::get<std::uint32_t>(at);
    account.main_wait = PathId{varint::get(at)};
  }
  account.activity = at;
  return account;
}

}  // namespace

class IntervalSender {
 public:
  IntervalSender(const Context& context, Share& share, CauseIntervals& accounts)
      : context_(context),
        share_(share),
        accounts_(accounts),
        codec_(share.paths->tree.size()),
        activity_(share.paths->tree.size()),
        last_syncs_(context, share),
        mail_(context.exchange, [this](const auto& head, const std::byte* tail) { receive(head, tail); }) {}

  void run() {
    for (const Thread& thread : share_.threads) {
      activity_.turn_to(thread);
      last_syncs_.walk(
          thread, meetings_of(share_, thread),
          [&](const CausePoint& cause_point, Place place) { tell_one(cause_point, place); },
          [&](const SyncPoint& point, Place place) {
            const bool is_cause = point.cause.key() == Ref{thread.location, point.position}.key();
            if (is_cause && point.sync.kind() < PointKind::init && !point.sync.is_pairwise()) tell_all(point, place);
          });
      accounts_.upstream_.push_back(upstream_.cut());
    }
    mail_.finish();
  }

 private:
  /// Appends an account to `written_`.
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
      varint::put(out, start.place.point);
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

  void tell_one(const CausePoint& cause_point, Place place) {
    const Rank rank = context_.rank_of(cause_point.waiter);
    written_.clear();
    write(last_syncs_.last_with(rank), place);
    mail_.post(context_.owner(rank),
               PairwiseInterval{cause_point.waiter, cause_point.point, static_cast<std::uint32_t>(written_.size())},
               written_.rows());
  }

  void tell_all(const SyncPoint& point, Place place) {
    const Rank own = context_.rank_of(point.cause.location);
    written_.clear();
    reset(known_);
    const auto add_rank = [&](Rank rank) {
      if (rank != own) add(point.cause, rank, last_syncs_.last_with(rank), place);
    };
    switch (const std::uint32_t id = point.sync.id(); point.sync.partners()) {
      case Partners::group:
        for (const Group::Member& member : context_.definitions.groups[id].by_rank) add_rank(member.rank);
        break;
      case Partners::subset: share_.subsets[id].for_each(add_rank); break;
      case Partners::rank:
      case Partners::rank_and_own: add_rank(Rank{id}); break;
      default: add(point.cause, own, last_syncs_.last_in_team(point.sync), place);
    }
    send_runs(point.cause);
  }

  /// Takes the ranks in ascending order. Each worker gets each account once.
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

  void receive(const PairwiseInterval& head, const std::byte* account) {
    accounts_.offsets_[head.waiter - share_.first_location][head.point] = accounts_.bytes_.size();
    accounts_.bytes_.append({account, head.size});
  }

  void receive(const SharedIntervals& head, const std::byte* accounts) {
    accounts_.shared_.push_back({head.cause.key(), accounts_.bytes_.size()});
    accounts_.bytes_.append({accounts, head.size});
  }

  struct Known {
    std::size_t begin = 0;
    std::size_t end = 0;
    WorkerId sent_to;
    std::uint32_t offset = 0;
  };

  const Context& context_;
  Share& share_;
  CauseIntervals& accounts_;
  TimeVectorCodec codec_;
  Activity activity_;
  LastSynchronisations last_syncs_;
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

CauseIntervals::CauseIntervals(const Context& context, Share& share) : first_location_(share.first_location) {
  Column<std::uint64_t> offsets;
  for (const Thread& thread : share.threads) {
    offsets.extend(thread.points.size());
    offsets_.push_back(offsets.cut());
  }
  IntervalSender(context, share, *this).run();
  sort_by(shared_, [](const Shared& shared) { return shared.cause; });
}

// A thread asks for the accounts of one cause in order, so the next is seldom far.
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

CauseInterval CauseIntervals::for_wait(const Thread& thread, std::uint32_t point, Rank rank) const {
  const SyncPoint& wait = thread.points[point];
  if (wait.sync.is_pairwise()) return read_interval(&bytes_[offsets_[thread.location - first_location_][point]]);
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
