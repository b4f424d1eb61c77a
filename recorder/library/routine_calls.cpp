#include "routine_calls.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <climits>

#include "thread.hpp"

namespace scout::recorder {
namespace {

bool can_fold(Routine routine) { return action_of(routine) == Action::reads || action_of(routine) == Action::writes; }

/// A handler runs with its own signal blocked. It may have interrupted the loader, and then must not unwind.
bool may_be_in_handler() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (int signal = 1; signal < NSIG; ++signal) {
    if (sigismember(&blocked, signal) == 1) return true;
  }
  return false;
}

}  // namespace

RoutineCalls::Fold* RoutineCalls::find(const RoutineCall& call) {
  for (Fold& fold : std::span(folds_).first(count_)) {
    if (fold.caller == call.caller && fold.descriptor == call.descriptor) return &fold;
  }
  return nullptr;
}

void RoutineCalls::add_fold(const RoutineCall& call, bool is_file) {
  if (!can_fold(call.routine)) return;
  if (count_ == folds_.size()) end_folds();
  folds_[count_++] = {call.caller, call.descriptor, is_file, {logged_, 0, 0}, samples_};
}

void RoutineCalls::log_sums() {
  has_folded_ = false;
  for (Fold& fold : std::span(folds_).first(count_)) {
    if (fold.sums.calls > 0) thread_.log.append(std::exchange(fold.sums, {fold.sums.like, 0, 0}));
  }
}

void RoutineCalls::end_folds() {
  log_folded();
  count_ = 0;
}

bool RoutineCalls::before(RoutineCall& call) {
  const Action action = action_of(call.routine);
  call.is_polling = action == Action::sleeps && thread_.polls.is_open();
  if (call.is_polling) {
    call.enter = now();
    return true;
  }
  thread_.set_state(Thread::State::recorder);
  if (action == Action::opens || action == Action::closes) end_folds();
  if (action == Action::opens) named_ = {};
  Fold* fold = find(call);
  bool is_recorded = fold == nullptr || fold->is_file;
  if (fold == nullptr && uses_a_file(call.routine) && action != Action::opens) {
    is_recorded = log_file(call.descriptor);
    if (!is_recorded) add_fold(call, false);
  }
  current_ = is_recorded ? fold : nullptr;
  if (is_recorded && fold == nullptr) call.enter = thread_.begin_call();
  thread_.set_state(is_recorded ? Thread::State::routine : Thread::State::program);
  return is_recorded;
}

void RoutineCalls::after(const RoutineCall& call) {
  // After a call beyond these, the next is worth timing.
  constexpr std::uint64_t large = 64 << 10;
  constexpr Nanoseconds slow = 20'000;
  if (call.is_polling) return thread_.polls.add_sleep(now() - call.enter);
  thread_.set_state(Thread::State::recorder);
  const auto bytes = static_cast<std::uint64_t>(std::max<std::int64_t>(call.bytes, 0));
  if (call.enter != 0) {
    const Nanoseconds leave = thread_.stamp();
    if (action_of(call.routine) != Action::opens || log_file(call.descriptor)) {
      if (bytes < large && leave - call.enter < slow) add_fold(call, true);
      thread_.polls.close();
      log(call, leave);
    }
  } else if (Fold* fold = find(call)) {
    if (std::exchange(fold->samples, samples_) != samples_ && log_file(call.descriptor)) {
      log_folded();
      fold->sums.like = logged_;
      log(call, 0);
    } else {
      fold->sums = {fold->sums.like, fold->sums.calls + 1, fold->sums.bytes + bytes};
      has_folded_ = true;
    }
    if (bytes >= large) end_folds();
  }
  current_ = nullptr;
  thread_.set_state(Thread::State::program);
}

// Sockets, pipes and the kernel's own files are none, but the standard output is one whatever it leads to.
bool RoutineCalls::log_file(int descriptor) {
  if (descriptor < 0) return false;
  const Unnoticed unnoticed;
  std::array<char, PATH_MAX> room;
  std::string_view path = descriptor == STDOUT_FILENO ? "stdout" : "stderr";
  NamedFile file{descriptor};
  if (descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO) {
    struct stat status {};
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return false;
    file = {descriptor, status.st_dev, status.st_ino, samples_ / 32};
    if (file == named_) return true;
    std::array<char, 32> link{"/proc/self/fd/"};
    std::to_chars(link.data() + std::strlen(link.data()), &link.back(), descriptor);
    path = {room.data(),
            static_cast<std::size_t>(std::max<ssize_t>(0, readlink(link.data(), room.data(), room.size())))};
    if (path.starts_with("/proc/") || path.starts_with("/sys/")) return false;
  }
  named_ = file;
  thread_.log.append(record::FileName{}, std::span(path));
  return true;
}

void RoutineCalls::log(const RoutineCall& call, Nanoseconds leave) {
  const Unnoticed unnoticed;
  std::array<Address, deepest_stack> room;
  std::span<const Address> callers(&call.caller, 1);
  if (thread_.python.takes_samples()) {
    callers = {};
    thread_.python.note_sample(0);
  } else if (const std::span stack = may_be_in_handler() ? std::span<Address>() : thread_.try_unwind(room);
             !stack.empty()) {
    callers = stack;
  }
  thread_.log.append(record::Routine{call.routine, call.enter, leave,
                                     static_cast<std::uint64_t>(std::max<std::int64_t>(call.bytes, 0))},
                     callers);
  ++logged_;
}

}  // namespace scout::recorder
