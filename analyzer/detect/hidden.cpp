// Finds the last arrival inside each call, and charges what the classic patterns leave of the wait for it.
#include "patterns/hidden.hpp"

#include "analyzer/detect/parts.hpp"
#include "analyzer/match/pairwise_waits.hpp"

namespace scout {
namespace {

auto strength(const SettledWait& wait) { return std::tuple(Ticks{wait.wait}, wait.kind, wait.cause.key()); }

class HiddenWaits {
 public:
  HiddenWaits(const Detection& detection, Rank rank, const Thread& thread)
      : detection_(detection), rank_(rank), thread_(thread), classic_(detection.matches, rank, thread) {}

  /// Takes the settled waits of one call. Returns the point for all its waiting, if some of that is hidden.
  std::optional<SettledWait> charge(const Call& call, std::span<const SettledWait> waits) {
    std::optional<SettledWait> last;
    Ticks explained = 0;
    for (const SettledWait& wait : waits) {
      const bool is_hidden = describe(wait.kind).is_hidden();
      explained += is_hidden ? wait.explained : wait.wait;
      if (is_hidden && (!last || strength(wait) > strength(*last))) last = wait;
    }
    if (!last) return std::nullopt;
    // The calls that others wait for may be this one too. Its own wait must come after those.
    Position& position = last->waiter.position = waits.back().waiter.position;
    while (position + 1 < thread_.positions && thread_.call_at(position + 1) == call) ++position;
    while (classic_.first_position() <= position) {
      const Candidate wait = classic_.take_first();
      if (thread_.call_at(wait.waiter.position) == call) explained += wait.wait;
    }

    const std::uint32_t row = thread_.row_at(position);
    const auto volume = rows_with(thread_.volumes.rows(), row, &Volume::row);
    const Ticks transfer = longest_transfer(volume.empty() ? 0 : std::int64_t{volume.front().bytes},
                                            detection_.context.definitions.ticks_per_second);
    const Ticks hidden = hidden_part(last->wait, explained, transfer);
    if (hidden == 0) return std::nullopt;
    add({last->kind, call.path, thread_.location, last->cause.location, call.enter + explained, hidden}, call, row);
    last->wait = explained + hidden;
    return last;
  }

 private:
  /// The waiting in a run of polls is spread over the call paths that have its time.
  void add(ListedWait wait, const Call& call, std::uint32_t row) const {
    const Ticks all = wait.wait;
    detection_.report.statistics.add(describe(wait.kind).metric.id, {call.path, rank_, call.enter, call.leave, all});
    const std::span<PollTime> parts = rows_with(thread_.poll_times.rows(), row, &PollTime::row);
    if (parts.empty()) return detection_.add(wait);
    __extension__ using Wide = __int128;
    Wide time = 0;
    Ticks charged = 0;
    for (const PollTime& part : parts) {
      wait.path = thread_.paths[part.path].path;
      wait.wait = static_cast<Ticks>((time += Ticks{part.ticks}) * all / call.duration()) - charged;
      charged += wait.wait;
      if (wait.path.valid()) detection_.add(wait);
    }
  }

  const Detection& detection_;
  Rank rank_;
  const Thread& thread_;
  PairwiseWaits classic_;
};

}  // namespace

std::span<SettledWait> detect_hidden(const Detection& detection, Rank rank, const Thread& thread,
                                     std::span<SettledWait> waits) {
  if (waits.empty()) return waits;
  HiddenWaits hidden(detection, rank, thread);
  std::size_t kept = 0;
  for (std::size_t begin = 0, end = 0; begin < waits.size(); begin = end) {
    const Call call = thread.call_at(waits[begin].waiter.position);
    while (++end < waits.size() && thread.call_at(waits[end].waiter.position) == call) {
    }
    if (const std::optional<SettledWait> whole = hidden.charge(call, waits.subspan(begin, end - begin))) {
      waits[kept++] = *whole;
      continue;
    }
    for (const SettledWait wait : waits.subspan(begin, end - begin)) {
      if (describe(wait.kind).is_hidden()) continue;
      const bool is_second = kept > 0 && waits[kept - 1].waiter.position == wait.waiter.position;
      if (!is_second) waits[kept++] = wait;
      if (is_second && strength(wait) > strength(waits[kept - 1])) waits[kept - 1] = wait;
    }
  }
  return waits.first(kept);
}

}  // namespace scout
