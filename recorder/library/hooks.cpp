// Passes what the preloaded library reports on to the calling thread's part of the recorder.
#include "hooks.hpp"

#include "descriptors.hpp"
#include "process.hpp"

namespace scout::recorder {
namespace {

class Recorder final : public Hooks {
 public:
  void record_without_mpi() override { Process::record_without_mpi(); }
  void abandon() override { Process::abandon(); }
  void yield_signals(const sigset_t& signals) override {
    const Unnoticed unnoticed;
    Sampler::yield(signals);
  }
  [[nodiscard]] bool is_sampling(const struct sigaction& action) const override {
    return Sampler::is_handler(action.sa_sigaction);
  }

  bool runs_program() override {
    const Thread* thread = Process::current_thread();
    return thread != nullptr && thread->runs_program();
  }
  void begin_thread() override {
    Thread* thread = Process::thread();
    if (thread == nullptr) return;
    thread->log.append(record::ThreadBegin{thread->begin_record()});
    thread->set_state(Thread::State::program);
  }

  Team fork() override {
    Thread* thread = Process::thread();
    return thread != nullptr ? thread->openmp.fork() : Team();
  }
  void begin_team(Team team) override {
    Thread* thread = team.fork != 0 ? Process::thread(Process::Role::worker) : Process::current_thread();
    if (thread != nullptr) thread->openmp.begin_team(team);
  }
  void enter_implicit_barrier() override { tell<&OpenMp::enter_implicit_barrier>(); }
  void join(Team team) override { tell<&OpenMp::join>(team); }
  void enter(Construct construct) override { tell<&OpenMp::enter>(construct); }
  void leave() override { tell<&OpenMp::leave>(); }
  void begin_task(Address function) override { tell<&OpenMp::begin_task>(function); }
  void end_task() override { tell<&OpenMp::end_task>(); }
  void request_lock(Construct construct, Address lock) override { tell<&OpenMp::request_lock>(construct, lock); }
  void acquired_lock(Address lock) override { tell<&OpenMp::acquired_lock>(lock); }
  void release_lock(Construct construct, Address lock) override { tell<&OpenMp::release_lock>(construct, lock); }

  bool before(RoutineCall& call) override {
    Thread* thread = Process::current_thread();
    return thread != nullptr && thread->state() == Thread::State::program && thread->routines.before(call);
  }
  void after(const RoutineCall& call) override {
    if (Thread* thread = Process::current_thread()) thread->routines.after(call);
  }

  void without_descriptors(void (*function)(void*), void* data) override {
    const DescriptorTurn turn(DescriptorTurn::Of::program);
    function(data);
  }

 private:
  template <auto Member, class... Arguments>
  static void tell(Arguments... arguments) {
    if (Thread* thread = Process::current_thread()) (thread->openmp.*Member)(arguments...);
  }
};

constinit Recorder the_recorder;

}  // namespace

extern "C" [[gnu::visibility("default")]] Hooks* scout_hooks() { return &the_recorder; }

}  // namespace scout::recorder
