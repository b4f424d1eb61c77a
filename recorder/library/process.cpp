#include "process.hpp"

#include <dirent.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "descriptors.hpp"
#include "status_files.hpp"

namespace scout::recorder {
namespace {

struct Threads {
  Thread* add() {
    Thread* thread = all.emplace_back(new Thread);
    open_log(*thread);
    return thread;
  }
  void open_log(Thread& thread) {
    thread.log.open(folder + '/' + std::to_string(header.rank) + '.' + std::to_string(header.thread), header);
    ++header.thread;
  }

  std::string folder;
  LogHeader header;
  bool is_without_mpi = false;
  pthread_key_t end_key{};
  std::mutex mutex;
  std::vector<Thread*> all;          ///< by number
  std::map<pid_t, Thread*> earlier;  ///< those that ran before the recording
  std::map<Thread*, Process::Role> roles;
  std::map<Process::Role, std::vector<Thread*>> unused;
};
/// Never destroyed: programs call MPI while they exit.
Threads& threads = *new Threads;

/// A late signal must not find the log of a thread that has ended.
[[gnu::tls_model("initial-exec")]] thread_local bool has_ended = false;

pid_t own_id() { return static_cast<pid_t>(syscall(SYS_gettid)); }

/// Not every way to fork runs the handlers of pthread_atfork.
std::atomic<bool>* flag_that_children_lose() {
  static std::atomic<bool> plain;
  void* page = mmap(nullptr, sizeof plain, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return &plain;
#ifdef MADV_WIPEONFORK
  madvise(page, sizeof plain, MADV_WIPEONFORK);
#endif
  return new (page) std::atomic<bool>;
}

void log_command(Log& log) {
  const DescriptorTurn turn;
  std::array<char, 4096> room{};
  log.append(record::Command{}, std::span(read_command_line(room)));
}

int take_script_sample(void*) {
  Thread* thread = Process::current_thread();
  if (thread == nullptr) return 0;
  if (thread->state() == Thread::State::program) {
    const Unnoticed unnoticed;
    std::array<Address, deepest_stack> room;
    thread->set_state(Thread::State::recorder);
    thread->python.walk(room, thread->log);
    thread->set_state(Thread::State::program);
  }
  thread->python.end_pause();
  return 0;
}

[[gnu::destructor]] void end_without_mpi() {
  Thread* thread = Process::current_thread();
  if (!threads.is_without_mpi || thread == nullptr || !thread->runs_program()) return;
  thread->log.append(record::ThreadStop{thread->begin_record()});
}

}  // namespace

std::atomic<bool>* const Process::recording = flag_that_children_lose();

Thread* Process::prepare() {
  if (!threads.all.empty()) return nullptr;
  const DescriptorTurn turn;
  Clock::choose_source();
  if (DIR* tasks = opendir("/proc/self/task")) {
    while (const dirent* task = readdir(tasks)) threads.earlier[std::atoi(task->d_name)];
    closedir(tasks);
  }
  threads.earlier.erase(0);
  threads.earlier.erase(own_id());
  return this_thread = threads.all.emplace_back(new Thread);
}

void Process::start_recording(std::string folder, const LogHeader& header) {
  threads.folder = std::move(folder);
  threads.header = header;
  threads.open_log(*this_thread);
  log_command(this_thread->log);
  this_thread->describe();
  if (own_id() == getpid()) this_thread->python.allow_samples(take_script_sample);
  pthread_key_create(&threads.end_key, detach);
  pthread_atfork(nullptr, nullptr, [] { *recording = false; });
  Sampler::install(on_tick);
  this_thread->sampler.start(own_id(), this_thread);
  for (auto& [id, thread] : threads.earlier) {
    thread = threads.add();
    thread->set_state(Thread::State::program);
    thread->sampler.start(id, thread);
  }
  *recording = true;
}

void Process::stop_threads() {
  *recording = false;
  for (Thread* thread : threads.all) thread->sampler.stop();
}

void Process::stop_recording() {
  const std::lock_guard lock(threads.mutex);
  stop_threads();
  std::vector<std::uint64_t> milestones;
  milestones.reserve(threads.all.size());
  for (const Thread* thread : threads.all) milestones.push_back(thread->milestones);
  this_thread->log.append(record::ProcessEnd{threads.header.thread}, std::span<const std::uint64_t>(milestones));
  for (const Thread* thread : threads.all) thread->log.sync();
}

void Process::record_without_mpi() {
  Thread* thread = prepare();
  if (thread == nullptr) return;
  // A process that replaces its program keeps its id.
  std::string folder = std::string(logs_path()) + '/' + recording::without_mpi + std::to_string(getpid());
  while (mkdir((folder += '0').c_str(), 0777) != 0) {
    if (errno != EEXIST) return;
  }
  LogHeader header;
  header.ranks = 1;
  gethostname(header.host, sizeof header.host - 1);
  threads.is_without_mpi = true;
  start_recording(std::move(folder), header);
  thread->log.append(record::ThreadBegin{thread->begin_record()});
  thread->set_state(Thread::State::program);
}

void Process::abandon() {
  if (!is_recording()) return;
  const std::lock_guard lock(threads.mutex);
  stop_threads();
  sigset_t all;
  sigfillset(&all);
  Sampler::yield(all);
  for (const Thread* thread : threads.all) thread->log.remove();
  rmdir(threads.folder.c_str());
}

Thread* Process::attach(Role role) {
  has_ended = false;
  const Unnoticed unnoticed;
  const std::lock_guard lock(threads.mutex);
  if (!is_recording()) return nullptr;
  if (const auto known = threads.earlier.extract(own_id())) return this_thread = known.mapped();
  std::vector<Thread*>& unused = threads.unused[role];
  Thread* thread = unused.empty() ? threads.add() : unused.back();
  if (!unused.empty()) unused.pop_back();
  threads.roles[thread] = role;
  this_thread = thread;
  thread->describe();
  thread->sampler.start(own_id(), thread);
  pthread_setspecific(threads.end_key, thread);
  thread->set_state(role == Role::own ? Thread::State::program : Thread::State::openmp);
  return thread;
}

void Process::detach(void* state) {
  auto* thread = static_cast<Thread*>(state);
  thread->set_state(Thread::State::recorder);
  thread->sampler.stop();
  this_thread = nullptr;
  has_ended = true;
  if (!is_recording()) return;
  thread->end();
  const std::lock_guard lock(threads.mutex);
  threads.unused[threads.roles[thread]].push_back(thread);
}

void Process::on_tick(int, siginfo_t* signal, void* context) {
  if (signal->si_code != SI_TIMER || !is_recording() || has_ended) return;
  // That is how an earlier thread learns of its log. It has hardly run until now.
  if (this_thread == nullptr) {
    this_thread = static_cast<Thread*>(signal->si_value.sival_ptr);
    this_thread->log.append(record::ThreadBegin{now() - sampling_period});
  }
  if (!this_thread->log.failed()) this_thread->take_sample(1 + static_cast<std::uint32_t>(signal->si_overrun), context);
}

}  // namespace scout::recorder
