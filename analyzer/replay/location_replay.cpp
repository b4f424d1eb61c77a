#include "analyzer/replay/location_replay.hpp"

#include <limits>

#include "io/otf2/amounts.hpp"
#include "model/limits.hpp"
#include "patterns/waiting.hpp"

namespace scout {

LocationReplay::LocationReplay(ReplayContext& context, std::span<const CorrectionPoint> correction,
                               const FocusedTime& focus, ForkLog* forks)
    : stack_(context.stack),
      clock_(context.definitions.global_offset, context.local.clock_offsets, correction),
      is_adjusted_(!correction.empty() || !focus.is_whole()),
      context_(context),
      mpi_(context),
      polls_(context),
      threads_(context, forks, [this](Ticks now) { close_calls(now); }),
      first_readings_(context.definitions.counters.size()) {
  if (!focus.is_whole()) focus_.emplace(context, focus);
}

Ticks LocationReplay::slow_time_of(std::uint64_t raw, Position positions, bool is_enter) {
  const Ticks time = corrected(clock_.uncorrected(raw), positions);
  if (slow_records_++ == 0) stack_.start(focused(first_record_ = time, true));
  release_flushes(time);
  return now_ = focused(time, is_enter);
}

Ticks LocationReplay::adjust(Ticks time, Position positions, bool is_enter) {
  return now_ = focused(corrected(time, positions), is_enter);
}

// Calls

RegionId LocationReplay::defined(Ticks now, RegionId region) {
  if (region.valid()) return region;
  context_.note(DefectKind::undefined_reference, now);
  return stack_.create_region(artificial_region("UNKNOWN", "UNKNOWN", "unknown"));
}

LocalPath LocationReplay::learn_callee(Ticks now, std::uint32_t otf2_region) {
  const LocalPath known = threads_.needs_stub() ? absent : stack_.callee_of_base(otf2_region);
  if (known != absent) return known;
  const RegionId region =
      defined(now, value_or_none(context_.definitions.region_ids, context_.local.regions(otf2_region)));
  if (threads_.needs_stub()) threads_.entering(region);
  return stack_.learn_callee(otf2_region, region);
}

void LocationReplay::enter_region(Ticks now, RegionId region) {
  if (threads_.needs_stub()) threads_.entering(region);
  enter_path(now, stack_.callee(region));
}

void LocationReplay::entered_special(const CallStack::Node& node, Ticks last_switch) {
  if (stack_.watches() && !stack_.is_special(node.kind)) return;
  if (is_poll(node.kind) || node.kind == RegionKind::idle)
    return polls_.entered(stack_.last_switch(), last_switch, node.kind);
  if (is_device_call(node.kind)) return devices_.entered(node.kind);
  node.is_mpi ? mpi_.entered(node.kind) : threads_.entered(node.kind);
}

void LocationReplay::leaving_special(Ticks now, const CallStack::Node& node) {
  if (stack_.watches()) {
    if (stack_.is_watched(stack_.top().path)) survey_.visits.push_back({stack_.top().enter, now});
    if (!stack_.is_special(node.kind)) return;
  }
  if (is_device_call(node.kind)) return devices_.leaving(now);
  if (!is_poll(node.kind) && node.kind != RegionKind::idle) {
    node.is_mpi ? mpi_.leaving(now, node.kind) : threads_.leaving(node.kind);
  } else if (has_file_request_) {
    polls_.close();
  } else if (const std::optional<Position> probes = polls_.leaving(now, node.kind)) {
    mpi_.add_probe(*probes);
  }
}

bool LocationReplay::prepare_to_leave(Ticks now) {
  if (stack_.top().is_base) {
    context_.note(DefectKind::surplus_leave, now);
    return false;
  }
  if (const CallStack::Node& node = stack_.node(stack_.top().path); node.is_special) leaving_special(now, node);
  if (has_file_request_) [[unlikely]]
    charge_file_request(now);
  stack_.close_rows(now);
  return true;
}

void LocationReplay::note_file_request() {
  const RegionKind kind = stack_.node(stack_.enclosing_path()).kind;
  if (!is_wait(kind) && kind != RegionKind::test) return;
  has_file_request_ = true;
  stack_.top().is_plain = false;
}

void LocationReplay::complete_file_access(std::uint64_t bytes) {
  note_file_request();
  const LocalPath path = stack_.enclosing_path();
  if (path == 0 || stack_.node(path).is_mpi || bytes == OTF2_UNDEFINED_UINT64) return;
  stack_.count(path, is_reading_file_ ? Metric::io_bytes_read : Metric::io_bytes_written, static_cast<double>(bytes));
}

void LocationReplay::add_amount(std::uint32_t parameter, std::uint64_t value) {
  constexpr std::array metrics{Metric::off_cpu_sleeping, Metric::off_cpu_blocked, Metric::off_cpu_preempted};
  const LocalPath path = stack_.enclosing_path();
  if (!context_.definitions.is_from_recorder || path == 0) return;
  if (parameter < metrics.size()) stack_.count(path, metrics.at(parameter), static_cast<double>(value));
  if (parameter == static_cast<std::uint32_t>(otf2::Amount::calls)) stack_.node(path).visits += stack_.weight() * value;
}

// The same call path may also wait for messages, so the time goes to a callee. With both in one call, messages count.
void LocationReplay::charge_file_request(Ticks now) {
  has_file_request_ = false;
  if (stack_.top().row != absent) return;
  Region region = artificial_region("FILE REQUEST", "FILE REQUEST", "mpi");
  region.role = "file io";
  enter_region(stack_.last_switch(), stack_.create_region(std::move(region)));
  stack_.leave(now);
}

void LocationReplay::close_calls(Ticks now) {
  while (!stack_.top().is_base) {
    // The frames of the last sample are open by nature.
    if (open_frames_ == 0) context_.note(DefectKind::unclosed_call, now);
    leave(now);
  }
}

// Records that stand for calls

void LocationReplay::begin_program(Ticks now, std::uint32_t name, std::span<const std::uint32_t> arguments) {
  const auto text = [&](std::uint32_t id) {
    return value_or_none(context_.definitions.strings, context_.local.strings(id));
  };
  const std::string program = text(name);
  std::string command = program;
  limits::name_length.check(command.size());
  for (const std::uint32_t argument : arguments) limits::name_length.check(command.append(" " + text(argument)).size());
  has_program_root_ |= slow_records_ == 1 && context_.columns.nodes.size() == 1;
  enter_region(now,
               stack_.create_region(artificial_region(program.substr(program.rfind('/') + 1), command, "measurement")));
}

// A call stands for the time of which the trace knows nothing. scout's recorder leaves no such hole.
void LocationReplay::switch_measurement(Ticks now, bool is_off) {
  survey_.switches.push_back({context_.run_time(now), is_off});
  if (context_.definitions.is_from_recorder || std::exchange(is_measurement_off_, is_off) == is_off) return;
  is_off ? enter_region(now, context_.definitions.measurement_off) : leave(now);
}

void LocationReplay::flush_buffer(Ticks now, std::uint64_t raw_stop) {
  LocationClock ahead = clock_;
  Ticks stop = ahead.uncorrected(raw_stop);
  if (ahead.is_corrected()) stop = ahead.corrected(stop, stack_.positions());
  held_flushes_.insert(held_flushes_.end(), {{context_.run_time(now), true}, {stop, false}});
  clock_.interrupt();
}

void LocationReplay::release_flushes(Ticks before) {
  auto held = held_flushes_.begin();
  for (; held != held_flushes_.end() && held->time < before; ++held) {
    const Ticks now = focused(held->time, held->is_enter);
    held->is_enter ? enter_region(now, context_.definitions.buffer_flush) : leave(now);
    now_ = std::max(now_, now);
  }
  held_flushes_.erase(held_flushes_.begin(), held);
  if (!held_flushes_.empty()) clock_.interrupt();
}

void LocationReplay::unwind(Ticks now, std::uint32_t context, std::uint32_t changed_frames, bool enters) {
  const Definitions& definitions = context_.definitions;
  const auto found = definitions.context_ids.find(context_.local.contexts(context));
  if (found == definitions.context_ids.end()) return context_.note(DefectKind::undefined_reference, now);
  const CallingContext* frame = &definitions.contexts[found->second];
  const std::uint32_t depth = frame->depth;
  if (!enters && open_frames_ < depth) context_.note(DefectKind::surplus_leave, now);
  for (; open_frames_ > depth - std::min(depth, changed_frames); --open_frames_) leave(now);
  if (!enters) return;
  for (; open_frames_ < depth; ++open_frames_, frame = &definitions.contexts[frame->parent]) {
    new_frames_.push_back(frame->region);
  }
  for (; !new_frames_.empty(); new_frames_.pop_back()) enter_region(now, defined(now, new_frames_.back()));
}

void LocationReplay::end_team(Ticks now) {
  const bool is_worker = threads_.is_worker();
  threads_.end_team(now);
  if (is_worker) open_frames_ = 0;
}

// Readings count from the first, so that they stay exact as doubles.
void LocationReplay::read_counters(std::uint32_t metric_class, std::span<const OTF2_Type> types,
                                   const OTF2_MetricValue* values) {
  const auto& classes = context_.definitions.counters_of_class;
  const auto found = classes.find(context_.local.metrics(metric_class));
  if (found == classes.end()) return;
  for (std::size_t i = 0; i < std::min(types.size(), found->second.size()); ++i) {
    const std::optional<std::uint32_t> counter = found->second[i];
    if (!counter) continue;
    const OTF2_MetricValue first = *(first_readings_[*counter] = first_readings_[*counter].value_or(values[i]));
    const double reading = types[i] == OTF2_TYPE_DOUBLE ? values[i].floating_point - first.floating_point
                                                        : static_cast<double>(values[i].signed_int - first.signed_int);
    if (!std::isfinite(reading)) continue;
    focus_ ? focus_->read(*counter, reading) : void(stack_.readings()[*counter] = reading);
  }
}

void LocationReplay::finish(Replayed& out) {
  release_flushes(std::numeric_limits<Ticks>::max());
  threads_.finish(now_, out);
  polls_.close();
  mpi_.finish(out);
  devices_.finish(out);
  stack_.finish(out);
  out.has_program_root = has_program_root_;
  out.thread.last_record = now_;
  if (out.thread.has_calls) survey_.records = {first_record_, context_.run_time(now_)};
  out.survey = std::move(survey_);
}

}  // namespace scout
