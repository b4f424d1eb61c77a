#include "polls.hpp"

namespace scout::recorder {

void PollLoops::learn(std::span<const Polls> run, std::uint32_t overhead) {
  Loop& loop = loops_[run.front().previous];
  ++loop.runs;
  (run.back().is_last ? loop.overhead_in_waits : loop.overhead) += overhead * sampling_period;
  for (const Polls& polls : run) {
    loop.work += polls.times.work;
    loop.polling += polls.times.idle + polls.times.inside;
    for (const auto& [place, periods] : polls.samples)
      loop.in_own_code += place.is_in_library ? 0 : periods * sampling_period;
  }
}

double PollLoops::Loop::working_share() const {
  constexpr Nanoseconds short_run = 1'000'000;
  constexpr double more_than_a_loop = 0.2;
  if (in_own_code - work < 10 * sampling_period || polling > runs * short_run) return 0;
  const double share = static_cast<double>(in_own_code - work) / static_cast<double>(polling);
  return share < more_than_a_loop ? 0 : std::min(share, 1.0);
}

double PollLoops::working_share(std::span<const Polls> run) const {
  const auto loop = loops_.find(run.front().previous);
  return loop != loops_.end() ? loop->second.working_share() : 0;
}

Nanoseconds PollLoops::overhead() const {
  Nanoseconds sum = 0;
  for (const auto& [path, loop] : loops_)
    sum += loop.overhead + (loop.working_share() > 0 ? loop.overhead_in_waits : 0);
  return sum;
}

}  // namespace scout::recorder
