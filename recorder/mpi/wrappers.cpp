// Makes a wrapper of each row of the table.
#include <array>

#include "calls.hpp"
#include "handlers.hpp"
#include "parameters.hpp"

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
  static int run(int (*next)(Arguments...), Arguments... arguments) {
    Thread* thread = Call::thread_for(function);
    if (thread == nullptr) return next(arguments...);
    auto forward = [&] { return next(arguments...); };
    Call call(*thread, function, forward);
    Handler()(call, arguments...);
    return call.result();
  }

  template <Function function, class Handler>
  static void* with(Handler) {
    return reinterpret_cast<void*>(&run<function, Handler>);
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
