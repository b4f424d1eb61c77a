// Replays the records of one location. Everything that opens or closes a call becomes an Enter or a Leave here.
#pragma once

#include "analyzer/replay/clock.hpp"
#include "analyzer/replay/device_replay.hpp"
#include "analyzer/replay/focus_replay.hpp"
#include "analyzer/replay/mpi_replay.hpp"
#include "analyzer/replay/poll_replay.hpp"
#include "analyzer/replay/thread_replay.hpp"

namespace scout {

class LocationReplay {
 public:
  LocationReplay(ReplayContext& context, std::span<const CorrectionPoint> correction, const FocusedTime& focus,
                 ForkLog* forks);

  /// They take a pointer to this object.
  static const OTF2_EvtReaderCallbacks* callbacks(bool is_accelerator, bool follows_devices);
  void finish(Replayed& out);

 private:
  friend struct Callbacks;

  /// One of the two ends of a buffer flush. It takes its place before the first record that is later.
  struct HeldFlush {
    Ticks time;  ///< the run's own
    bool is_enter;
  };

  /// Every record that is kept starts here. `positions` says how many it will take.
  Ticks time_of(std::uint64_t raw, Position positions, bool is_enter) {
    if (!clock_.is_linear_at(raw)) [[unlikely]]
      return slow_time_of(raw, positions, is_enter);
    const Ticks time = clock_.linear(raw);
    if (is_adjusted_) [[unlikely]]
      return adjust(time, positions, is_enter);
    return now_ = time;
  }
  [[gnu::noinline]] Ticks slow_time_of(std::uint64_t raw, Position positions, bool is_enter);
  [[gnu::noinline]] Ticks adjust(Ticks time, Position positions, bool is_enter);
  Ticks corrected(Ticks time, Position positions) {
    return clock_.is_corrected() ? clock_.corrected(time, stack_.positions() + positions) : time;
  }
  Ticks focused(Ticks time, bool is_enter) { return focus_ ? focus_->pass(time, is_enter) : time; }

  void enter(Ticks now, std::uint32_t otf2_region) {
    LocalPath path = stack_.known_callee(otf2_region);
    if (path == absent || threads_.needs_stub()) [[unlikely]]
      path = learn_callee(now, otf2_region);
    enter_path(now, path);
  }
  void enter_path(Ticks now, LocalPath path) {
    const Ticks last_switch = stack_.last_switch();
    if (stack_.enter(now, path)) [[unlikely]]
      entered_special(stack_.node(path), last_switch);
  }
  void leave(Ticks now) {
    if (stack_.top().is_plain || prepare_to_leave(now)) stack_.leave(now);
  }
  [[gnu::noinline]] LocalPath learn_callee(Ticks now, std::uint32_t otf2_region);
  [[gnu::noinline]] void enter_region(Ticks now, RegionId region);
  [[gnu::noinline]] RegionId defined(Ticks now, RegionId region);
  [[gnu::noinline]] void entered_special(const CallStack::Node& node, Ticks last_switch);
  [[gnu::noinline]] void leaving_special(Ticks now, const CallStack::Node& node);
  bool prepare_to_leave(Ticks now);
  void note_file_request();
  void complete_file_access(std::uint64_t bytes);
  void add_amount(std::uint32_t parameter, std::uint64_t value);
  [[gnu::noinline]] void charge_file_request(Ticks now);
  void close_calls(Ticks now);

  [[gnu::noinline]] void begin_program(Ticks now, std::uint32_t name, std::span<const std::uint32_t> arguments);
  [[gnu::noinline]] void switch_measurement(Ticks now, bool is_off);
  [[gnu::noinline]] void flush_buffer(Ticks now, std::uint64_t raw_stop);
  void release_flushes(Ticks before);
  [[gnu::noinline]] void unwind(Ticks now, std::uint32_t context, std::uint32_t changed_frames, bool enters);
  [[gnu::noinline]] void end_team(Ticks now);
  void read_counters(std::uint32_t metric_class, std::span<const OTF2_Type> types, const OTF2_MetricValue* values);

  /// MPI records count only within MPI calls.
  bool is_in_mpi(Ticks now) {
    if (stack_.node(stack_.enclosing_path()).is_mpi) return true;
    context_.note(DefectKind::record_outside_mpi, now);
    return false;
  }

  CallStack& stack_;
  LocationClock clock_;
  Ticks now_ = 0;
  bool is_adjusted_;  ///< whether times are corrected or focused
  ReplayContext& context_;
  MpiReplay mpi_;
  PollReplay polls_;
  ThreadReplay threads_;
  DeviceReplay devices_{context_};
  std::optional<FocusReplay> focus_;
  Survey survey_;
  Ticks first_record_ = 0;
  std::uint64_t slow_records_ = 0;
  bool has_program_root_ = false;
  bool is_measurement_off_ = false;
  bool has_file_request_ = false;  ///< whether the innermost call has completed or tested one
  bool is_reading_file_ = false;
  std::vector<HeldFlush> held_flushes_;
  std::uint32_t open_frames_ = 0;  ///< of calling contexts
  std::vector<RegionId> new_frames_;
  std::vector<std::optional<OTF2_MetricValue>> first_readings_;
};

}  // namespace scout
