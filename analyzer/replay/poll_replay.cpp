#include "analyzer/replay/poll_replay.hpp"

namespace scout {

PollReplay::PollReplay(ReplayContext& context)
    : stack_(context.stack),
      columns_(context.columns),
      longest_gap_(static_cast<Ticks>(5e-6 * context.definitions.ticks_per_second)),
      shortest_run_(4 * longest_gap_) {}

void PollReplay::entered(Ticks now, Ticks last_switch, RegionKind kind) {
  const Ticks gap = now - last_;
  const bool follows = gap == 0 || (last_switch == last_ && gap <= longest_gap_);
  if (!is_open_ || !follows || stack_.positions() != positions_) {
    close();
    is_open_ = is_poll(kind);
    begin_ = now;
  } else if (position_ != absent) {
    add_time(stack_.caller().owner, gap);
    stack_.continue_last_row(gap);
  }
  if (is_poll(kind)) poll_ = stack_.top().path;
  last_ = now;
  positions_ = stack_.positions();
}

std::optional<Position> PollReplay::leaving(Ticks now, RegionKind kind) {
  if (!is_open_) return std::nullopt;
  const bool has_records = stack_.positions() != positions_;
  if (position_ == absent && !has_records && now - begin_ >= shortest_run_ && stack_.last_switch() == last_) {
    position_ = stack_.mark();
    row_ = next_row(columns_.calls) - 1;
    stack_.top().owner = columns_.calls.back().path = poll_;
  }
  if (position_ != absent) add_time(stack_.top().path, now - last_);
  last_ = now;
  positions_ = stack_.positions();
  if (has_records) {
    is_awaited_ = true;
    close();
  }
  const bool is_first_probe =
      position_ != absent && kind == RegionKind::nonblocking_probe && !std::exchange(is_awaited_, true);
  return is_first_probe ? std::optional(position_) : std::nullopt;
}

void PollReplay::add_time(LocalPath path, Ticks ticks) {
  const auto known = std::ranges::find(times_, path, &std::pair<LocalPath, Ticks>::first);
  known == times_.end() ? void(times_.emplace_back(path, ticks)) : void(known->second += ticks);
}

void PollReplay::close() {
  for (const auto& [path, ticks] : times_) {
    if (is_awaited_ && ticks > 0) columns_.poll_times.push_back({row_, path, ticks});
  }
  times_.clear();
  is_open_ = is_awaited_ = false;
  position_ = absent;
}

}  // namespace scout
