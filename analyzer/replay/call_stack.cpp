#include "analyzer/replay/call_stack.hpp"

#include <algorithm>

#include "model/limits.hpp"

namespace scout {

bool CallStack::is_special(RegionKind kind) const {
  using enum RegionKind;
  if (is_poll(kind) || kind == idle) return mask_.finds(WaitKind::polling);
  if (is_device_call(kind)) return drives_devices;
  if (kind == file_collective) return mask_.finds(WaitKind::file_collective);
  return kind == init || kind == finalize || kind == probe || kind == matched_receive || kind == parallel_region ||
         kind == explicit_barrier || kind == implicit_barrier;
}

CallStack::CallStack(const Definitions& definitions, ReplayColumns& columns, PatternMask mask,
                     const CodePattern* watched)
    : readings_(definitions.counters.size()),
      definitions_(definitions),
      columns_(columns),
      mask_(mask),
      watched_(watched),
      frames_(16) {
  top_ = frames_.data();
  frames_end_ = top_ + frames_.size();
  *top_ = {.is_base = true, .is_plain = false};
  add_node({0, absent, Attachment::none});
  columns_.calls.push_back({0, 0, 0, 0});
}

LocalPath CallStack::add_node(LocalNode local) {
  limits::call_paths.check(nodes_.size());
  const auto path = static_cast<LocalPath>(nodes_.size());
  const bool is_call = local.attachment == Attachment::none && local.region != absent;
  if (is_call) limits::call_depth.check(nodes_[local.parent].depth + 1);
  columns_.nodes.push_back(local);
  if (watches()) watched_steps_.push_back(0);
  Node node;
  if (is_call) {
    const Region& called = region(RegionId{local.region});
    node.is_mpi = called.region_class == RegionClass::mpi;
    if (watches())
      watched_steps_[path] = watched_->steps_at(watched_steps_[local.parent], RegionId{local.region}, called);
    node.is_special = is_special(called.kind) || is_watched(path);
    node.kind = called.kind;
    node.depth = nodes_[local.parent].depth + 1;
  }
  nodes_.push_back(node);
  guesses_.resize(2 * nodes_.size());
  touched_.resize(nodes_.size() + 1);
  count_rows_.push_back(absent);
  counters_.resize(nodes_.size() * readings_.size());
  return path;
}

bool CallStack::is_watched(LocalPath path) const {
  return watches() && watched_steps_[path] == watched_->steps() &&
         watched_steps_[columns_.nodes[path].parent] < watched_->steps();
}

LocalPath CallStack::child(LocalPath parent, RegionId region) {
  const auto [entry, is_new] = children_.try_emplace(std::uint64_t{parent} << 32 | region);
  if (is_new) entry->second = add_node({parent, region, Attachment::none});
  return entry->second;
}

LocalPath CallStack::resolved_top() {
  if (top_->path != absent) return top_->path;
  const std::uint64_t no_parent = absent - static_cast<std::uint32_t>(top_->attachment);
  const auto [entry, is_new] = children_.try_emplace(no_parent << 32 | top_->note);
  if (is_new) entry->second = add_node({0, top_->note, top_->attachment});
  return top_->path = entry->second;
}

LocalPath CallStack::learn_callee(std::uint32_t otf2_region, RegionId region) {
  const LocalPath path = callee(region);
  callees_.insert(top_->path, otf2_region, path);
  return path;
}

RegionId CallStack::create_region(Region region) {
  const std::string key = artificial_key(region);
  if (const RegionId defined = value_or_none(definitions_.artificial_regions, key); defined.valid()) return defined;
  const auto index =
      static_cast<std::size_t>(std::ranges::find(created_regions_, key, artificial_key) - created_regions_.begin());
  if (index == created_regions_.size()) created_regions_.push_back(std::move(region));
  return RegionId{definitions_.regions.size() + index};
}

const Region& CallStack::region(RegionId id) const {
  const std::size_t defined = definitions_.regions.size();
  return id < defined ? definitions_.regions[id] : created_regions_[id - defined];
}

void CallStack::add_counts(LocalPath path) {
  count_rows_[path] = next_row(counts_);
  counts_.resize(counts_.size() + count_metrics);
}

void CallStack::uncount(Position position, LocalPath path, Metric metric, double amount) {
  if (is_in_focus(columns_.focus_edges.rows(), position))
    counts_[counts_of(path) + index(metric) - first_count] -= amount;
}

// Two edges with no position between them cancel.
void CallStack::cross_focus_edge() {
  weight_ ^= 1;
  Column<Position>& edges = columns_.focus_edges;
  !edges.empty() && edges.back() == positions_ ? edges.truncate_at(edges.end() - 1) : edges.push_back(positions_);
}

void CallStack::add_inclusive_counters(LocalPath path, const std::vector<double>& readings, int sign) {
  for (std::size_t i = 0; i < readings.size(); ++i) counters_[path * readings.size() + i] += sign * readings[i];
}

void CallStack::grow_frames() {
  const std::size_t depth = frames_.size();
  limits::call_depth.check(depth / 2);
  frames_.resize(2 * depth);
  top_ = &frames_[depth];
  frames_end_ = frames_.data() + frames_.size();
}

void CallStack::start_block() {
  limits::synchronisations.check(positions_);
  limits::timeline_words.check(columns_.timeline.size());
  if (columns_.blocks.size() == positions_ / 32) columns_.blocks.push_back({next_row(columns_.calls) - 1, 0});
}

void CallStack::log_bar(Ticks now) {
  const LocalPath path = top_->is_base ? top_->owner : top_->path;
  Node& node = nodes_[path];
  if (now == last_ && (weight_ == 0 || !node.is_mpi)) return;
  columns_.bars.add(last_, now - last_, path, is_row_open_ && is_told_by_row(node.is_mpi, node.kind), node.shortest_bar,
                    [&] { return path == 0 ? nullptr : &region(RegionId{columns_.nodes[path].region}); });
}

void CallStack::cut_timeline() {
  timeline::Word* out = columns_.timeline.room(timeline::longest_term * touched_count_);
  for (const LocalPath path : std::span(touched_.data(), std::exchange(touched_count_, 0))) {
    Node& node = nodes_[path];
    const Ticks ticks = std::exchange(node.unwritten, 0);
    node.is_touched = false;
    node.written += ticks;
    timeline::put(out, path, ticks);
  }
  columns_.timeline.truncate_at(out);
  anchor_ = next_row(columns_.timeline);
}

void CallStack::add_row(Ticks enter, std::int32_t duration, LocalPath path) {
  if (positions_ % 32 == 0) start_block();
  columns_.blocks.back().row_starts |= 1U << positions_ % 32;
  columns_.calls.emplace_back(enter, duration, path, anchor_);
}

// Until a call is left, the durations of its rows chain them together.
void CallStack::open_row() {
  if (!has_anchor_) cut_timeline();
  const auto earlier_row = static_cast<std::int32_t>(std::exchange(top_->row, next_row(columns_.calls)));
  add_row(top_->enter, earlier_row, top_->path);
  top_->is_plain = false;
  is_row_open_ = has_anchor_ = true;
}

void CallStack::close_rows(Ticks now) {
  for (std::uint32_t row = top_->row; row != absent;) {
    CallRow& call = columns_.calls[row];
    row = static_cast<std::uint32_t>(call.duration);
    call.duration = now - top_->enter;
  }
}

void CallStack::continue_last_row(Ticks gap) {
  CallRow& row = columns_.calls.back();
  nodes_[caller().owner].unwritten -= gap;
  last_ -= gap;
  top_->enter = row.enter;
  top_->owner = row.path;
  top_->row = next_row(columns_.calls) - 1;
  row.duration = static_cast<std::int32_t>(absent);
  spend(row.path, last_ + gap);
  is_row_open_ = true;
}

void CallStack::keep_volume(std::uint64_t bytes) {
  const std::uint32_t row = next_row(columns_.calls) - 1;
  if (columns_.volumes.empty() || columns_.volumes.back().row != row) columns_.volumes.push_back({row, 0});
  columns_.volumes.back().bytes = columns_.volumes.back().bytes + static_cast<std::int64_t>(bytes);
}

Position CallStack::mark_at(Ticks now) {
  pass(now);
  cut_timeline();
  add_row(now, 0, 0);
  return next_position();
}

void CallStack::switch_at(Ticks now) {
  if (!std::exchange(has_anchor_, true)) cut_timeline();
  end_bar(now);
}

void CallStack::push_base(Attachment attachment, std::uint32_t index, bool keeps_owner) {
  const LocalPath owner = keeps_owner ? top_->owner : 0;
  if (++top_ == frames_end_) grow_frames();
  *top_ = {.path = absent, .owner = owner, .note = index, .attachment = attachment, .is_base = true, .is_plain = false};
  is_row_open_ = false;
}

void CallStack::pop_base() {
  --top_;
  is_row_open_ = false;
}

void CallStack::attach_base(Attachment attachment) {
  Frame* base = top_;
  while (!base->is_base) --base;
  base->path = absent;
  base->note = 0;
  base->attachment = attachment;
}

std::vector<CallStack::Frame> CallStack::suspend(Ticks now) {
  Frame* end = top_ + 1;
  for (; !top_->is_base; --top_) add_inclusive(top_->path, now, +1);
  return {top_ + 1, end};
}

void CallStack::resume(Ticks now, const std::vector<Frame>& frames) {
  for (const Frame& frame : frames) {
    if (++top_ == frames_end_) grow_frames();
    *top_ = frame;
    add_inclusive(frame.path, now, -1);
  }
}

void CallStack::write_amounts() {
  for (LocalPath path = 1; path < nodes_.size(); ++path) {
    const auto add = [&](std::size_t metric, double value) {
      if (value != 0) columns_.amounts.push_back({path, static_cast<std::uint32_t>(metric), value});
    };
    add(index(Metric::time), static_cast<double>(nodes_[path].time));
    add(index(Metric::visits), static_cast<double>(nodes_[path].visits));
    for (std::size_t i = 0; i < readings_.size(); ++i)
      add(metric_table().size() + i, counters_[path * readings_.size() + i]);
    if (count_rows_[path] == absent) continue;
    for (std::size_t i = 0; i < count_metrics; ++i) add(first_count + i, counts_[count_rows_[path] + i]);
  }
}

void CallStack::finish(Replayed& out) {
  cut_timeline();
  limits::timeline_words.check(columns_.timeline.size());
  columns_.calls.push_back({last_, 0, 0, anchor_});
  write_amounts();
  for (const Node& node : nodes_) columns_.totals.push_back(node.written);
  out.thread.totals = columns_.totals.cut();
  if (!columns_.focus_edges.empty()) {
    const auto is_outside = [&](const Volume& volume) { return columns_.calls[volume.row].duration == 0; };
    columns_.volumes.truncate_at(std::remove_if(columns_.volumes.begin(), columns_.volumes.end(), is_outside));
  }
  out.thread.volumes = columns_.volumes.cut();
  out.thread.poll_times = columns_.poll_times.cut();
  columns_.bars.finish(out.thread);
  out.thread.focus_edges = columns_.focus_edges.cut();
  out.thread.positions = positions_;
  out.thread.has_calls = nodes_.size() > 1;
  out.thread.calls = columns_.calls.cut();
  out.thread.blocks = columns_.blocks.cut();
  out.thread.timeline = columns_.timeline.cut();
  out.nodes = columns_.nodes.cut();
  out.amounts = columns_.amounts.cut();
  out.created_regions = std::move(created_regions_);
}

}  // namespace scout
