#include "call.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <mutex>
#include <utility>

#include "basics.hpp"

namespace scout::recorder {
namespace {

/// The recorder times itself on the first calls, and then on one in so many. A prime keeps it out of step with the
/// program's loops.
std::int64_t weight_of_call(std::int64_t number) {
  constexpr std::int64_t stride = 61;
  if (number < 4 * stride) return 1;
  return number % stride == stride - 1 ? stride : 0;
}

/// A longer time means that the thread lost its core.
constexpr Nanoseconds longest_credible_overhead = 30'000;

enum class Phase : std::uint8_t { before, recording, after };
std::atomic<Phase> phase = Phase::before;

/// With this model, a signal handler can read it.
[[gnu::tls_model("initial-exec")]] thread_local Thread* this_thread = nullptr;

struct Process {
  std::string folder;
  LogHeader header;
  pthread_key_t thread_end{};
  std::mutex mutex;
  std::vector<Thread*> threads;  ///< by number
  std::vector<Thread*> unused;

  void open_next(Log& log) {
    log.open(folder + '/' + std::to_string(header.rank) + '.' + std::to_string(header.thread), header);
    ++header.thread;
  }
};
/// Never destroyed: programs call MPI while they exit.
Process& process = *new Process;

}  // namespace

Thread* Thread::for_call(Function function) {
  const Phase current = phase.load(std::memory_order_acquire);
  if (current != Phase::recording) {
    const bool starts = function == Function::Init || function == Function::Init_thread;
    return current == Phase::before && starts && this_thread == nullptr ? this_thread = new Thread : nullptr;
  }
  Thread* thread = this_thread != nullptr ? this_thread : attach();
  return thread->is_busy_ != 0 ? nullptr : thread;
}

void Thread::start_recording(std::string folder, const LogHeader& header) {
  process.folder = std::move(folder);
  process.header = header;
  process.open_next(this_thread->log_);
  process.threads.push_back(this_thread);
  pthread_key_create(&process.thread_end, detach);
  // A child must leave the logs alone.
  pthread_atfork(nullptr, nullptr, [] { phase = Phase::after; });
  Sampler::install(on_tick);
  this_thread->sampler_.start();
  phase = Phase::recording;
}

void Thread::stop_recording() {
  phase = Phase::after;
  const std::lock_guard lock(process.mutex);
  std::vector<std::uint64_t> leaves;
  for (Thread* thread : process.threads) {
    thread->sampler_.stop();
    leaves.push_back(thread->leaves_);
  }
  this_thread->log_.append(record::ProcessEnd{process.header.thread}, std::span<const std::uint64_t>(leaves));
  for (const Thread* thread : process.threads) thread->sync();
}

Thread* Thread::attach() {
  const std::lock_guard lock(process.mutex);
  Thread* thread = nullptr;
  if (process.unused.empty()) {
    thread = new Thread;
    process.open_next(thread->log_);
    process.threads.push_back(thread);
  } else {
    thread = process.unused.back();
    process.unused.pop_back();
  }
  thread->sampler_.start();
  pthread_setspecific(process.thread_end, thread);
  return this_thread = thread;
}

void Thread::detach(void* state) {
  auto* thread = static_cast<Thread*>(state);
  this_thread = nullptr;
  thread->sampler_.stop();
  if (phase != Phase::recording) return;
  thread->log_.append(record::ThreadEnd{});
  thread->sites_.forget();
  thread->polls_.is_open = false;
  const std::lock_guard lock(process.mutex);
  process.unused.push_back(thread);
}

void Thread::on_tick(int, siginfo_t* signal, void* context) {
  Thread* thread = this_thread;
  if (thread == nullptr || phase != Phase::recording || thread->log_.failed()) return;
  LogHeader& header = thread->log_.header();
  const Nanoseconds start = header.last_seen = now();
  if (thread->is_busy_ != 0 || thread->sites_.is_in_script()) return;
  const int programs_errno = errno;
  thread->is_busy_ = 1;
  Sampler::take_sample(thread->log_, thread->unwinder_, *signal, context);
  thread->was_sampled_ = 1;
  thread->is_busy_ = 0;
  header.overhead += std::min(now() - start, 10 * longest_credible_overhead);
  errno = programs_errno;
}

Call::Call(Thread& thread, Function function, void* callable, int (*invoke)(void*))
    : thread_(thread),
      function_(function),
      callable_(callable),
      invoke_(invoke),
      enter_(now()),
      weight_(weight_of_call(thread.calls_++)) {
  thread_.is_busy_ = 1;
  std::atomic_signal_fence(std::memory_order_seq_cst);
  if (thread_.was_sampled_ != 0) {
    thread_.was_sampled_ = 0;
    thread_.sites_.update_modules();
    thread_.polls_.records.clear();  // a sample belongs to the gap before the next record
  }
}

Call::~Call() {
  leave();
  std::atomic_signal_fence(std::memory_order_seq_cst);
  thread_.is_busy_ = 0;
}

void Call::leave() {
  if (!std::exchange(has_entered_, false)) return;
  if (is_unknown_ && result_ == MPI_SUCCESS) log(record::Unknown{});
  const Nanoseconds time = header().last_seen = thread_.last_leave_ = now();
  log(record::Leave{time});
  ++thread_.leaves_;
  header().overhead += weight_ * std::min(time - enter_ - in_mpi_, longest_credible_overhead);
  if (is_idle_poll_) thread_.poll_gaps_.begin(time);
  thread_.polls_.is_open = is_idle_poll_;
  thread_.polls_.probed.reset();
  thread_.polls_.records.clear();
}

void Call::enter() {
  if (thread_.log_.failed()) return;
  has_entered_ = true;
  header().last_seen = enter_;
  log(record::Enter{thread_.sites_.current(function_), enter_});
}

void Call::log_switch(bool is_on) {
  header().last_seen = enter_;
  log(record::Switch{is_on, enter_});
  thread_.polls_.is_open = false;  // the sums of a run would not tell on which side of the switch its time lay
}

bool Call::forward() {
  const Nanoseconds start = weight_ > 0 ? now() : 0;
  result_ = invoke_(callable_);
  if (weight_ > 0) in_mpi_ = now() - start;
  return result_ == MPI_SUCCESS;
}

bool Call::proceed() {
  enter();
  void* awaited = log_awaited();
  const bool succeeded = forward();
  if (awaited != nullptr) thread_.log_.retract(awaited);
  return succeeded;
}

void* Call::log_awaited() {
  constexpr std::size_t most_requests = 1 << 20;  // the length of a record is bounded
  Log& log = thread_.log_;
  if (need_count_ > 0)
    return log.append(record::Awaited{need_count_}, std::span(std::as_const(needs_)).first(need_count_));
  if (requests_.empty() || requests_.size() > most_requests) return nullptr;
  return log.append(record::AwaitedRequests{sizeof(MPI_Request)}, requests_);
}

// Whatever differs among the probes of a run becomes a wildcard, so a run adds at most four records.
void Call::log_probe() {
  std::optional<record::Need>& probed = thread_.polls_.probed;
  record::Need& need = needs_[0];
  if (probed && probed->peer != need.peer) need.peer = no_rank;
  if (probed && probed->tag != need.tag) need.tag = any_tag;
  if (probed && probed->scope != need.scope) need = {need.type, no_rank, need.tag, 0};
  if (std::exchange(probed, need) != need) log_awaited();
}

bool Call::poll(const int* found) {
  if (found == nullptr) return proceed();
  const bool is_in_run = thread_.polls_.is_open && !thread_.log_.failed();
  const bool follows_idle_time = is_in_run && thread_.poll_gaps_.is_idle(thread_.last_leave_, enter_);
  const bool succeeded = forward();
  is_idle_poll_ = succeeded && *found == 0;
  // The first poll of a run is an ordinary call, which ends the computation before it.
  if (is_idle_poll_ && is_in_run) {
    if (need_count_ > 0) log_probe();
    fold(thread_.sites_.current(function_), follows_idle_time);
  } else {
    if (is_in_run) log(record::LastPoll{follows_idle_time});
    enter();
    if (is_idle_poll_) log_file_test();
  }
  return succeeded && !is_idle_poll_;
}

void Call::log_file_test() {
  if (file_request_ != 0) log(record::Request{record::Request::Step::file_tested, file_request_});
}

void Call::fold(std::uint32_t site, bool follows_idle_time) {
  constexpr std::size_t most_sites = 64;
  auto& [is_open, generation, records, probed] = thread_.polls_;
  if (generation != thread_.log_.generation() || records.size() > most_sites) records.clear();
  const Nanoseconds before = enter_ - thread_.last_leave_;
  const Nanoseconds idle = follows_idle_time ? before : 0;
  const Nanoseconds inside = (header().last_seen = thread_.last_leave_ = now()) - enter_;
  thread_.poll_gaps_.begin(thread_.last_leave_);
  const auto known = std::ranges::find_if(records, [&](const auto* polls) { return polls->site == site; });
  if (known != records.end()) {
    (*known)->work += before - idle;
    (*known)->idle += idle;
    (*known)->inside += inside;
    return;
  }
  log_file_test();  // it belongs to the record that follows
  if (auto* polls = thread_.log_.append(record::SplitPolls{site, before - idle, idle, inside})) {
    if (generation != thread_.log_.generation()) records.clear();
    generation = thread_.log_.generation();
    records.push_back(polls);
  }
}

}  // namespace scout::recorder
