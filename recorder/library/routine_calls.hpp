// Records one thread's calls of the C library: on files, and those that sleep.
#pragma once

#include <sys/types.h>

#include <array>
#include <optional>

#include "log.hpp"

namespace scout::recorder {

class Thread;

/// A call is logged with its time, its file and its callers, which takes microseconds. If it was short, further calls
/// from that place on that file are *folded*: they are only counted, and samples tell their time. After each sample,
/// one of them logs its callers anew. It is not timed, or the gaps that end there would be those with a sample.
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
  void note_sample() { samples_ = samples_ + 1; }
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
    std::uint32_t samples = 0;  ///< when it logged its callers
  };

  /// The one whose name was logged last. To ask for a name takes longer than most calls.
  struct NamedFile {
    int descriptor = -1;
    dev_t device = 0;
    ino_t inode = 0;
    std::uint32_t period = 0;  ///< of some samples: another thread may give all three to a new file

    bool operator==(const NamedFile&) const = default;
  };

  void log_sums();
  void end_folds();
  Fold* find(const RoutineCall& call);
  void add_fold(const RoutineCall& call, bool is_file);
  bool log_file(int descriptor);
  void log(const RoutineCall& call, Nanoseconds leave);

  Thread& thread_;
  std::array<Fold, 16> folds_;
  std::size_t count_ = 0;
  bool has_folded_ = false;
  volatile std::uint32_t samples_ = 0;
  Fold* volatile current_ = nullptr;
  std::uint32_t logged_ = 0;
  NamedFile named_;
};

}  // namespace scout::recorder
