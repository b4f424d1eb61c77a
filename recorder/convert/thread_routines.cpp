// Calls of the C library, timed or folded.
#include "thread_converter.hpp"

namespace scout::recorder {

void ThreadConverter::write_transfer(const Survey::RoutineCall& call, std::uint64_t bytes, Nanoseconds until) {
  const Action action = action_of(call.routine);
  if (is_rehearsal() || (action != Action::reads && action != Action::writes)) return cursor_.advance(until);
  const OTF2_IoHandleRef file = process_.definitions.posix_file(call.file);
  cursor_.write(OTF2_EvtWriter_IoOperationBegin, file,
                action == Action::reads ? OTF2_IO_OPERATION_MODE_READ : OTF2_IO_OPERATION_MODE_WRITE,
                OTF2_IO_OPERATION_FLAG_NONE, bytes, 0);
  cursor_.advance(until);
  cursor_.write(OTF2_EvtWriter_IoOperationComplete, file, bytes, 0);
}

void ThreadConverter::note_sleep(const record::Routine& times) {
  sleeps_ = {sleeps_.length > 0 ? sleeps_.first : next_routine_, sleeps_.length + times.leave - times.enter,
             sleeps_.since};
  if (lessons_.last_sleeps == next_routine_)
    process_.last_states.write(*cursor_.events(), survey_.log.header.thread, cursor_.timestamp());
}

void ThreadConverter::call_routine(const record::Routine& times) {
  Survey::RoutineCall& call = survey_.routines.at(next_routine_++);
  const PathId outermost = scopes_.size() > 1 ? PathId() : paths_.at_depth(paths_.parent(scopes_.back().last), 1);
  if (call.place.lacks_callers) call.place = {paths_.graft(outermost, call.place.path)};
  if (scopes_.size() == 1 && !is_running_) return;
  if (times.enter == 0) {
    samples_.push_back({{paths_.parent(call.place.path)}, 0});
    return folds_.push_back({static_cast<std::uint32_t>(next_routine_ - 1), 1, times.bytes});
  }
  pass_gap(call.place.path, times.enter);
  cursor_.move_to(call.place.path);
  if (action_of(call.routine) == Action::sleeps) note_sleep(times);
  write_transfer(call, times.bytes, times.leave);
  cursor_.count_calls(1);
  OffCpu off = take_off_cpu(times.leave);
  if (action_of(call.routine) == Action::sleeps) cursor_.add(Amount::sleeping, std::exchange(off.blocked, 0));
  add_to_call(off);
  cursor_.move_to(paths_.parent(call.place.path));
}

void ThreadConverter::write_folds(PathId holder, Nanoseconds& blocked) {
  constexpr Nanoseconds for_a_call = 20'000;
  constexpr Nanoseconds for_a_byte = 100;
  for (const record::FoldedCalls& fold : folds_) {
    const Survey::RoutineCall& call = survey_.routines.at(fold.like);
    const Nanoseconds taken =
        std::min(blocked, fold.calls * for_a_call + static_cast<Nanoseconds>(fold.bytes) * for_a_byte);
    blocked -= taken;
    cursor_.move_to(call.place.path);
    write_transfer(call, fold.bytes, cursor_.time() + taken);
    cursor_.add(Amount::blocked, taken);
    cursor_.count_calls(fold.calls);
    cursor_.move_to(holder);
  }
}

}  // namespace scout::recorder
