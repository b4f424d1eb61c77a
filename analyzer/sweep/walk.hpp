// Lets the threads of a graph take turns. Each goes along its sequence until it must wait for another. What a step does
// is up to a walker, which has:
//
//   bool step(LocationId, const Node*& next)   returns false if the thread must then wait until it is woken
//   Ticks time_of(LocationId)                  how far it has come
//   std::optional<Ticks> force(LocationId)     lets a thread go on that waits in a cycle; returns when, if it knows
//   void flush()                               sends what it has held back
#pragma once

#include <queue>
#include <set>

#include "analyzer/sweep/sweep.hpp"

namespace scout {

template <class Node, class... Records>
class Walk {
 public:
  /// `receive` takes each of the `Records`.
  Walk(const Sweep<Node>& sweep, auto receive)
      : sweep_(sweep), mail_(sweep, Overloaded{[this](const PageArrival& page) { feed(page.location); }, receive}) {
    for (LocationId location = cursors_.first; cursors_.holds(location); ++location) woken_.push_back(location);
  }

  void wake(LocationId location) {
    if (!std::exchange(cursors_[location].is_waiting, false)) return;
    __builtin_prefetch(cursors_[location].next);
    woken_.push_back(location);
  }
  void send(WorkerId to, const auto& record, std::span<const std::byte> tail = {}) {
    mail_.send(to, record, tail);
    sent_ += sizeof record + tail.size();
  }

  /// If all threads wait, the graph has a cycle, and the one that has come least far is forced. In a spread sweep that
  /// costs a global round. If there are too many, this gives up and returns false: the sweep must then be gathered.
  [[nodiscard]] bool run(auto& walker, DefectLog& defects) {
    if (!sweep_.is_spread()) {
      mail_.run_until_quiescent([&] { return advance_gathered(walker); });
    } else if (!run_spread(walker)) {
      return false;
    }
    defects.merge(cycles_);
    return true;
  }

  /// For a first worker that `is_alone`, and whose walker sends nothing.
  void run_alone(auto& walker, DefectLog& defects) {
    while (advance_gathered(walker)) {
    }
    defects.merge(cycles_);
  }

 private:
  static constexpr int turn = 256;                                // in steps
  static constexpr std::size_t allowance = std::size_t{4} << 20;  // of bytes to send

  struct Cursor {
    const Node* next = nullptr;
    const Node* end = nullptr;
    Ticks listed_at = 0;  ///< its time in `waiting_`
    std::uint32_t next_page = 0;
    std::int16_t steps_left = turn;
    bool is_on_last_page : 1 = false;
    bool lacks_page : 1 = false;
    bool is_waiting = false;
  };

  /// A thread, and how far it has come.
  using Place = std::pair<Ticks, std::uint32_t>;

  static constexpr Place nobody{std::numeric_limits<Ticks>::max(), absent};

  bool advance_gathered(auto& walker) {
    if (advance(walker)) return true;
    const Place first = lacking_pages_ == 0 ? first_waiting(walker) : nobody;
    if (first != nobody) force(walker, first);
    return first != nobody;
  }

  // A worker that needs nobody could bury the others in signals. So it gets a new allowance only when all have come as
  // far as it had when it got the last.
  bool run_spread(auto& walker) {
    constexpr std::uint64_t nodes_worth_a_round = 4096;
    Place renewed_at{};
    for (std::uint64_t cycles = 0; cycles < 16 + sweep_.size() / nodes_worth_a_round;) {
      mail_.run_until_quiescent([&] { return advance(walker); });
      const Place paused = paused_.empty() ? nobody : paused_.top();
      if (const Place first = first_of_all(paused); first != nobody) {
        if (paused == nobody || (paused != first && renewed_at > first)) continue;
        renewed_at = paused;
        sent_ = 0;
        continue;
      }
      const Place waiting = first_waiting(walker);
      const Place first = first_of_all(waiting);
      if (first == nobody) return true;
      if (first == waiting) force(walker, waiting);
      ++cycles;
    }
    return false;
  }

  [[nodiscard]] Place first_of_all(Place own) const {
    return sweep_.context.exchange.all_reduce(own, [](Place& first, Place other) { first = std::min(first, other); });
  }

  /// Does a bounded amount of work, and returns whether there is more.
  [[gnu::flatten]] bool advance(auto& walker) {
    bool has_more = true;
    // In a spread sweep, others may be waiting for what this one has to tell them.
    const int most_steps = sweep_.is_spread() ? 2 * turn : 32 * turn;
    for (int steps = 0; steps < most_steps && (has_more = !woken_.empty() || resume());) {
      const LocationId location = woken_.back();
      woken_.pop_back();
      steps += 1 + take_turn(walker, location);
    }
    walker.flush();
    return has_more;
  }

  /// Returns its steps. A thread that has taken many pauses until those behind it have caught up, or else what it sends
  /// to them would pile up.
  int take_turn(auto& walker, LocationId location) {
    Cursor& cursor = cursors_[location];
    for (int steps = 0;; ++steps) {
      if (cursor.next >= cursor.end && !turn_page(location)) return steps;
      if (cursor.steps_left-- == 0) return pause(walker.time_of(location), location), steps;
      if (walker.step(location, cursor.next)) continue;
      cursor.is_waiting = true;
      if (has_stalled_) [[unlikely]]
        list_as_waiting(walker.time_of(location), location);
      return steps;
    }
  }

  [[gnu::noinline]] void pause(Ticks time, LocationId location) {
    cursors_[location].steps_left = turn;
    paused_.emplace(time, location);
  }
  [[gnu::noinline]] bool resume() {
    if (paused_.empty() || (sweep_.is_spread() ? sent_ > allowance : lacking_pages_ > 0)) return false;
    woken_.emplace_back(paused_.top().second);
    paused_.pop();
    return true;
  }

  /// Returns whether there is a next step.
  [[gnu::noinline]] bool turn_page(LocationId location) {
    Cursor& cursor = cursors_[location];
    if (cursor.is_on_last_page) return false;
    const auto past_end = cursor.next - cursor.end;
    const std::optional<Page<Node>> page = mail_.page(location, cursor.next_page);
    if (!page) return cursor.lacks_page = true, ++lacking_pages_, false;
    cursor.next = page->nodes.data() + past_end;
    cursor.end = page->nodes.data() + page->nodes.size();
    cursor.is_on_last_page = page->is_last;
    ++cursor.next_page;
    return cursor.next < cursor.end;
  }
  void feed(LocationId location) {
    if (!cursors_[location].lacks_page) return;
    cursors_[location].lacks_page = false;
    --lacking_pages_;
    woken_.push_back(location);
  }

  Place first_waiting(auto& walker) {
    for (LocationId location = cursors_.first; !has_stalled_ && cursors_.holds(location); ++location) {
      if (cursors_[location].is_waiting) list_as_waiting(walker.time_of(location), location);
    }
    has_stalled_ = true;
    while (!waiting_.empty() && !cursors_[LocationId{waiting_.begin()->second}].is_waiting)
      waiting_.erase(waiting_.begin());
    return waiting_.empty() ? nobody : *waiting_.begin();
  }
  [[gnu::noinline]] void list_as_waiting(Ticks time, LocationId location) {
    waiting_.erase({std::exchange(cursors_[location].listed_at, time), location});
    waiting_.emplace(time, location);
  }
  void force(auto& walker, Place place) {
    const LocationId location{place.second};
    cycles_.note(DefectKind::broken_cycle, location, walker.force(location));
    wake(location);
  }

  const Sweep<Node>& sweep_;
  SweepMail<Node, Records...> mail_;
  ByLocation<Cursor> cursors_ = sweep_.template by_location<Cursor>();
  std::vector<LocationId> woken_;  ///< the last goes first, while it is still in the cache
  std::priority_queue<Place, std::vector<Place>, std::greater<>> paused_;
  std::size_t lacking_pages_ = 0;
  std::size_t sent_ = 0;  ///< bytes, of the allowance
  DefectLog cycles_;
  bool has_stalled_ = false;
  std::set<Place> waiting_;  ///< from the first stall on, all threads that wait and some that no longer do
};

}  // namespace scout
