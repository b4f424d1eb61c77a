#include "thread.hpp"

namespace scout::recorder {

Nanoseconds Thread::catch_up() {
  const Nanoseconds time = log.header().last_seen = clock_.synchronise();
  scheduling_.update(log, time);
  if (overhead_.load(std::memory_order_relaxed) > 0) log.append(record::Overhead{overhead_.exchange(0)});
  if (was_sampled_) polls.cut();
  was_sampled_ = false;
  return time;
}

std::span<Address> Thread::try_unwind(std::span<Address> room, void* interruption) {
  const std::unique_lock lock(unwinding, std::try_to_lock);
  if (!lock) return {};
  modules_.update(log);
  return unwinder_.unwind(room, interruption);
}

void Thread::take_sample(std::uint32_t periods, void* context) {
  constexpr Nanoseconds longest_credible = 300'000;  // a longer time means that the thread lost its core
  const Nanoseconds start = log.header().last_seen = now();
  const State state = state_;
  const auto [instruction, is_safe] = Sampler::interruption(context);
  if (state == State::recorder || Sampler::is_own_code(instruction)) {
    overhead_ += periods;
    return;
  }
  const std::optional<std::uint32_t> like = state == State::routine ? routines.folded_like() : std::nullopt;
  if ((state != State::program && !like) || instruction == 0) return;

  const Unnoticed unnoticed;
  set_state(State::recorder);
  was_sampled_ = true;
  if (scheduling_.is_overdue(start)) scheduling_.update(log, start);
  routines.note_sample();
  if (like) {
    log.append(record::FileSample{periods, *like});
  } else if (python.takes_samples()) {
    python.note_sample(periods);
  } else {
    std::array<Address, deepest_stack> stack;
    stack[0] = instruction;
    const std::size_t callers = is_safe ? try_unwind(std::span(stack).subspan(1), context).size() : 0;
    log.append(record::Sample{periods}, std::span<const Address>(stack.data(), 1 + callers));
  }
  set_state(state);
  log.header().overhead += std::min(now() - start, longest_credible);
}

void Thread::describe() {
  modules_.update(log);
  scheduling_ = {};
  catch_up();
}

void Thread::end() {
  log.append(record::ThreadStop{begin_record()});
  log.append(record::ThreadEnd{});
  sites.forget();
  openmp.reset();
}

}  // namespace scout::recorder
