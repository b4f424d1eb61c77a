#include "analyzer/progress.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "analyzer/comm/exchange.hpp"

namespace scout {
namespace {

std::uint64_t peak_memory() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

}  // namespace

void Progress::begin(const Exchange& exchange, std::string stage) {
  const std::lock_guard lock(mutex_);
  by_thread_.resize(exchange.threads());
  const Traffic traffic = exchange.traffic();
  SoFar& own = by_thread_[exchange.self() % exchange.threads()];
  const SoFar before = std::exchange(own, {own.stages + 1, traffic.bytes, cpu_seconds() - traffic.waiting});
  const std::size_t begun = before.stages;
  if (begun > 0) {
    stages_[begun - 1].bytes.add(static_cast<double>(own.sent - before.sent));
    stages_[begun - 1].work.add(own.work - before.work);
  }
  if (begun < stages_.size()) return;  // another worker was first

  const Clock::time_point now = Clock::now();
  if (begun > 0) {
    stages_.back().seconds = std::chrono::duration<double>(now - started_).count();
    stages_.back().peak_memory.add(static_cast<double>(peak_memory()));
    stages_.back().rounds = traffic.rounds - std::exchange(rounds_, traffic.rounds);
  }
  stages_.emplace_back().name = std::move(stage);
  started_ = now;
  expected_ = done_ = 0;
}

void Progress::note(const Exchange& exchange, const std::string& text) {
  if (!exchange.is_first()) return;
  const std::lock_guard lock(mutex_);
  std::string& note = stages_[by_thread_[0].stages - 1].note;
  note += (note.empty() ? "" : "; ") + text;
}

Progress::State Progress::state() const {
  const std::lock_guard lock(mutex_);
  State state{stages_.empty() ? "" : stages_.back().name, {}};
  if (const auto expected = static_cast<double>(expected_); expected > 0) {
    state.fraction = std::min(1.0, static_cast<double>(done_) / expected);
  }
  return state;
}

std::vector<StageCost> Progress::costs(Exchange& exchange) {
  begin(exchange, "");
  exchange.barrier();
  std::vector<StageCost> own(stages_.begin(), stages_.end() - 1);
  if (!exchange.is_leader()) own.assign(own.size(), {});
  return exchange.reduce(own, [](std::vector<StageCost>& most, const std::vector<StageCost>& other) {
    for (std::size_t stage = 0; stage < most.size(); ++stage) {
      for (PerProcess StageCost::*amount : {&StageCost::work, &StageCost::peak_memory, &StageCost::bytes})
        (most[stage].*amount).merge(other[stage].*amount);
    }
  });
}

}  // namespace scout
