// What a process is doing, and what each stage has cost.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace scout {

class Exchange;

/// Something that each process has an amount of.
struct PerProcess {
  void merge(PerProcess other) { *this = {std::max(most, other.most), sum + other.sum}; }
  /// Before any merge.
  void add(double amount) { most = sum += amount; }

  double most = 0;
  double sum = 0;
};

struct StageCost {
  std::string name;
  double seconds = 0;
  std::uint64_t rounds = 0;
  PerProcess work = {};         ///< in seconds of CPU time, without the waiting for others
  PerProcess peak_memory = {};  ///< in bytes, up to the end of the stage
  PerProcess bytes = {};        ///< sent to others
  std::string note = {};
};

/// One for each process, shared by its workers.
class Progress {
 public:
  struct State {
    std::string stage;
    std::optional<double> fraction;
  };

  /// Every worker calls this. It ends the stage before.
  void begin(const Exchange& exchange, std::string stage);
  void note(const Exchange& exchange, const std::string& text);
  /// Work of the current stage, in any unit.
  void expect(std::uint64_t work) { expected_ += work; }
  void advance(std::uint64_t work) { done_ += work; }

  [[nodiscard]] State state() const;
  /// Every worker calls this at the end. The first gets the costs of all processes.
  std::vector<StageCost> costs(Exchange& exchange);

 private:
  using Clock = std::chrono::steady_clock;

  mutable std::mutex mutex_;
  std::vector<StageCost> stages_;
  Clock::time_point started_;
  struct SoFar {
    std::size_t stages = 0;
    std::uint64_t sent = 0;
    double work = 0;
  };
  std::vector<SoFar> by_thread_;
  std::uint64_t rounds_ = 0;
  std::atomic<std::uint64_t> expected_ = 0;
  std::atomic<std::uint64_t> done_ = 0;
};

}  // namespace scout
