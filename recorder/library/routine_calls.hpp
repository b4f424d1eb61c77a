// Records one thread's calls of the C library: on files, and those that sleep.
#pragma once

#include <array>
#include <optional>

#include "log.hpp"

namespace scout::recorder {

class Thread;

/// A call is logged with its time, its file and its callers, which takes microseconds. Further small calls from that
/// place on that file are *folded*: they are only counted, and samples tell their time. A fold lasts until the next
/// sample.
///
/// Programs write in signal handlers, so nothing here allocates or waits for a lock.
class RoutineCalls {
 public:
  explicit RoutineCalls(Thread& thread) : thread_(thread) {}

  bool before(RoutineCall& call);
  void after(const RoutineCall& call);

  /// Before any other record.
  void log_folded() {
    if (has_folded_) log_sums();
  }
  /// For the signal handler.
  void end_folds_soon() { are_stale_ = true; }
  /// For the signal handler: the logged call that the current one is like, if it is folded.
  [[nodiscard]] std::optional<std::uint32_t> folded_like() const {
    return current_ != nullptr ? std::optional(std::uint32_t{current_->sums.like}) : std::nullopt;
  }

 private:
  struct Fold {
    Address caller = 0;
    int descriptor = 0;
    bool is_file = false;
    record::FoldedCalls sums{};
  };

  void log_sums();
  void end_folds();
  Fold* find(const RoutineCall& call);
  void add_fold(const RoutineCall& call, bool is_file);
  bool log_file(int descriptor);
  void log(const RoutineCall& call);

  Thread& thread_;
  std::array<Fold, 16> folds_;
  std::size_t count_ = 0;
  bool has_folded_ = false;
  volatile bool are_stale_ = false;
  Fold* volatile current_ = nullptr;
  std::uint32_t logged_ = 0;
};

}  // namespace scout::recorder
