// The open calls of a location, and all that follows from them alone: its call tree, its profile and its timeline.
// `enter` and `leave` are the hot loop of the whole analysis.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "analyzer/replay/pair_table.hpp"
#include "analyzer/replay/replayed.hpp"
#include "insight/lookup.hpp"
#include "model/definitions.hpp"
#include "patterns/waiting.hpp"

namespace scout {

class CallStack {
 public:
  struct Node {
    Ticks time = 0;  ///< inclusive; while a call is open, less its Enter
    std::uint64_t visits = 0;
    Ticks written = 0;    ///< exclusive time before the last anchor
    Ticks unwritten = 0;  ///< exclusive time since the last anchor
    Ticks shortest_bar = BarLog::unknown;
    bool is_touched = false;
    bool is_mpi = false;
    bool is_special = false;  ///< whether its Enter and Leave mean more than a call
    RegionKind kind = RegionKind::other;
    std::uint32_t depth = 0;
  };

  /// An open call; or the base frame of a task, which the outermost calls of the task stand on.
  struct Frame {
    Ticks enter = 0;
    LocalPath path = 0;          ///< of a base frame, `absent` until its attachment is needed
    LocalPath owner = 0;         ///< who gets the time
    std::uint32_t row = absent;  ///< its latest call row
    std::uint32_t note = 0;      ///< what a special call keeps until its Leave; of a base frame, the attachment's index
    Attachment attachment = Attachment::none;
    bool is_base = false;
    bool is_plain = true;  ///< whether `leave` is all there is to leaving it
  };

  /// The outermost calls of `watched`, if there is one, are special too.
  CallStack(const Definitions& definitions, ReplayColumns& columns, PatternMask mask, const CodePattern* watched);

  /// The timeline begins.
  void start(Ticks now) { columns_.calls[0].enter = last_ = now; }

  /// The path for a region id as the records spell it, if this caller has called it before.
  /// Mostly the same call follows an Enter or a Leave as the last time, which spares a look into a large table.
  [[nodiscard]] LocalPath known_callee(std::uint32_t otf2_region) {
    Callee& guess = guesses_[last_event_];
    if (guess.caller != top_->path || guess.otf2_region != otf2_region || guess.path == absent)
      guess = {top_->path, otf2_region, callees_.find(top_->path, otf2_region)};
    return guess.path;
  }
  /// The same on top of a base frame, whose own path is found only now.
  [[nodiscard]] LocalPath callee_of_base(std::uint32_t otf2_region) {
    return callees_.find(resolved_top(), otf2_region);
  }
  LocalPath learn_callee(std::uint32_t otf2_region, RegionId region);
  LocalPath callee(RegionId region) { return child(resolved_top(), region); }
  LocalPath child(LocalPath parent, RegionId region);

  /// Returns whether the call is special.
  bool enter(Ticks now, LocalPath path) {
    pass(now);
    const bool is_special = nodes_[path].is_special;
    if (++top_ == frames_end_) [[unlikely]]
      grow_frames();
    *top_ = {.enter = now, .path = path, .owner = path, .is_plain = !is_special};
    add_inclusive(path, now, -1);
    last_event_ = std::size_t{2} * path;
    return is_special;
  }
  /// Of a call, not of a base frame. One that is not plain needs `close_rows` first. The visit counts here, since a
  /// focus on a function holds its exits on all ranks, but only the last entry.
  void leave(Ticks now) {
    pass(now);
    nodes_[top_->path].visits += weight_;
    last_event_ = std::size_t{2} * top_->path + 1;
    add_inclusive((top_--)->path, now, +1);
  }
  void close_rows(Ticks now);

  /// Gives the next record a position within the innermost call.
  Position mark() {
    if (!is_row_open_) open_row();
    return next_position();
  }
  /// Gives the next record a position whose call does not matter.
  Position next_position() {
    if (positions_ % 32 == 0) start_block();
    return positions_++;
  }
  /// Gives the next record a position that is anchored at its own time.
  Position mark_at(Ticks now);

  /// Makes the innermost call go on in the last row, as if that call had not been left. The time `gap` before it goes
  /// there too. This changes the timeline, but not the profile.
  void continue_last_row(Ticks gap);
  /// Adds to the data that the call of the last record moves.
  void add_volume(std::uint64_t bytes) {
    constexpr std::uint64_t much = 4096;
    if (bytes >= much && !mask_.is_classic) keep_volume(bytes);
  }

  // Tasks and teams put their calls on top of those of the thread.
  void push_base(Attachment attachment, std::uint32_t index, bool keeps_owner);
  void pop_base();
  void attach_base(Attachment attachment);
  /// Time passes to another task without an Enter or a Leave.
  void switch_at(Ticks now);
  /// Takes the calls above the base frame off the stack, and stops their clocks.
  std::vector<Frame> suspend(Ticks now);
  void resume(Ticks now, const std::vector<Frame>& frames);

  /// Adds `sign` times the clock, and times the reading of each counter, to the inclusive values of a path.
  void add_inclusive(LocalPath path, Ticks now, int sign) {
    nodes_[path].time += sign * now;
    if (!readings_.empty()) [[unlikely]]
      add_inclusive_counters(path, readings_, sign);
  }
  [[gnu::noinline]] void add_inclusive_counters(LocalPath path, const std::vector<double>& readings, int sign);
  std::vector<double>& readings() { return readings_; }

  /// Counts, but only in the focus.
  void count(LocalPath path, Metric metric, double amount) {
    if (weight_ != 0) counts_[counts_of(path) + index(metric) - first_count] += amount;
  }
  /// Takes back what the record at a position has counted.
  void uncount(Position position, LocalPath path, Metric metric, double amount);

  void set_in_focus(bool is_inside) {
    if (is_inside != (weight_ != 0)) [[unlikely]]
      cross_focus_edge();
  }
  /// 1 in the focus, and 0 outside it.
  [[nodiscard]] std::uint64_t weight() const { return weight_; }

  [[nodiscard]] bool is_special(RegionKind kind) const;
  [[nodiscard]] bool watches() const { return watched_ != nullptr; }
  [[nodiscard]] bool is_watched(LocalPath path) const;

  RegionId create_region(Region region);
  [[nodiscard]] const Region& region(RegionId id) const;
  [[nodiscard]] Frame& top() const { return *top_; }
  [[nodiscard]] Node& node(LocalPath path) { return nodes_[path]; }
  [[nodiscard]] const Frame& caller() const { return top_[-1]; }
  /// The innermost open call of the current task, or else path 0.
  [[nodiscard]] LocalPath enclosing_path() const { return top_->is_base ? 0 : top_->path; }
  /// The time of the last Enter or Leave.
  [[nodiscard]] Ticks last_switch() const { return last_; }
  [[nodiscard]] Position positions() const { return positions_; }

  void finish(Replayed& out);

  bool drives_devices = false;  ///< whether the calls of an accelerator's API are special

 private:
  struct Callee {
    LocalPath caller = 0;
    std::uint32_t otf2_region = 0;
    LocalPath path = absent;
  };

  static constexpr std::size_t first_count = index(Metric::syncs_send);
  static constexpr std::size_t count_metrics = index(Metric::off_cpu_preempted) + 1 - first_count;

  /// An Enter or a Leave: the time since the last goes to the innermost call.
  void pass(Ticks now) {
    end_bar(now);
    is_row_open_ = has_anchor_ = false;
  }
  void end_bar(Ticks now) {
    if (now - last_ >= nodes_[top_->owner].shortest_bar) log_bar(now);
    spend(top_->owner, now);
  }
  void spend(LocalPath owner, Ticks now) {
    Node& node = nodes_[owner];
    node.unwritten += now - last_;
    last_ = now;
    if (!std::exchange(node.is_touched, true)) touched_[touched_count_++] = owner;
  }
  std::size_t counts_of(LocalPath path) {
    if (count_rows_[path] == absent) [[unlikely]]
      add_counts(path);
    return count_rows_[path];
  }

  LocalPath add_node(LocalNode node);
  LocalPath resolved_top();
  [[gnu::noinline]] void add_counts(LocalPath path);
  [[gnu::noinline]] void grow_frames();
  [[gnu::noinline]] void start_block();
  [[gnu::noinline]] void keep_volume(std::uint64_t bytes);
  [[gnu::noinline]] void cross_focus_edge();
  [[gnu::noinline]] void log_bar(Ticks now);
  void cut_timeline();
  void open_row();
  void add_row(Ticks enter, std::int32_t duration, LocalPath path);
  void write_amounts();

  Frame* top_ = nullptr;
  Frame* frames_end_ = nullptr;
  Ticks last_ = 0;
  std::size_t touched_count_ = 0;
  std::uint64_t weight_ = 1;
  bool is_row_open_ = false;
  bool has_anchor_ = false;  ///< whether the timeline has been cut at the last Enter or Leave
  std::uint32_t anchor_ = 0;
  Position positions_ = 0;
  std::vector<Node> nodes_;
  std::vector<LocalPath> touched_;
  std::vector<double> readings_;
  PairTable callees_;
  std::vector<Callee> guesses_;  ///< after the Enter and after the Leave of each path
  std::size_t last_event_ = 0;   ///< among those

  const Definitions& definitions_;
  ReplayColumns& columns_;
  PatternMask mask_;
  const CodePattern* watched_;
  std::vector<std::size_t> watched_steps_;  ///< by path, how many of them it has taken
  std::vector<Frame> frames_;
  boost::unordered_flat_map<std::uint64_t, LocalPath> children_;
  std::vector<double> counters_;  ///< by path, then counter
  std::vector<std::uint32_t> count_rows_;
  std::vector<double> counts_;
  std::vector<Region> created_regions_;
};

}  // namespace scout
