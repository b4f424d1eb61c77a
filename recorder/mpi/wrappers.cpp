// Makes a wrapper of each row of the table.
#include <array>

#include "calls.hpp"
#include "handlers.hpp"
#include "parameters.hpp"
#include "quick_polls.hpp"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

namespace scout::recorder {
namespace {

template <class Signature>
struct Wrapper;

template <class... Arguments>
struct Wrapper<int(Arguments...)> {
  template <Function function, class Handler>
  [[gnu::noinline]] static int run(int (*next)(Arguments...), Arguments... arguments) {
    Thread* thread = Call::thread_for(function);
    if (thread == nullptr) return next(arguments...);
    auto forward = [&] { return next(arguments...); };
    Call call(*thread, function, forward);
    Handler()(call, arguments...);
    return call.result();
  }

  template <Function function, class Handler>
  [[gnu::noinline]] static int log_made(Thread& thread, int result, Arguments... arguments) {
    Call call(thread, function, result);
    Handler()(call, arguments...);
    return result;
  }

  template <Function function, class Handler>
  static int poll(int (*next)(Arguments...), Arguments... arguments) {
    Thread* thread = Process::current_thread();
    if (thread == nullptr || thread->state() != Thread::State::program || !thread->polls.skips()) [[unlikely]]
      return run<function, Handler>(next, arguments...);
    thread->set_state(Thread::State::mpi);
    const int* found = prepare_poll(Is<function>(), *thread, arguments...);
    const int result = next(arguments...);
    if (result != MPI_SUCCESS || found == nullptr || *found != 0) [[unlikely]]
      return log_made<function, Handler>(*thread, result, arguments...);
    thread->polls.count_skipped();
    thread->set_state(Thread::State::program);
    return result;
  }

  template <Function function, class Handler>
  static void* with(Handler) {
    if constexpr (requires(Thread & thread, Arguments... arguments) {
                    prepare_poll(Is<function>(), thread, arguments...);
                  }) {
      return reinterpret_cast<void*>(&poll<function, Handler>);
    } else {
      return reinterpret_cast<void*>(&run<function, Handler>);
    }
  }
};

/// The preprocessor has no empty lists, so a call such as MPI_Finalize is given a parameter that nothing reads.
template <>
struct Wrapper<int()> : Wrapper<int(Address)> {};

/// MPI_Pcontrol, whose further arguments another tool may read.
template <>
struct Wrapper<int(int, ...)> : Wrapper<int(int, Address, Address, Address, Address)> {};

}  // namespace

extern "C" [[gnu::visibility("default")]] void* const* scout_wrappers() {
  static std::array<void*, wrapper_count> wrappers;
#define SCOUT_WRAP(symbol, form, name, parameters, ...)                                            \
  wrappers[wrapper_index(Function::name, form)] = Wrapper<decltype(symbol)>::with<Function::name>( \
      [](Call& call, SCOUT_DECLARE([[maybe_unused]] auto&, parameters)) { __VA_ARGS__; });
#define SCOUT_WRAP_ROW(name, role, parameters, handler) SCOUT_EACH_FORM(SCOUT_WRAP, name, parameters, handler)
  SCOUT_MPI_CALLS(SCOUT_WRAP_ROW)
  return wrappers.data();
}

}  // namespace scout::recorder
