// Makes a wrapper of each row of the table.
#include <array>

#include "calls.hpp"
#include "parameters.hpp"
#include "recipes.hpp"

namespace scout::recorder {
namespace {

template <class Signature>
struct Wrapper;

template <class... Arguments>
struct Wrapper<int(Arguments...)> {
  template <Function function, class Recipe>
  static int run(int (*next)(Arguments...), Arguments... arguments) {
    Thread* thread = Thread::for_call(function);
    if (thread == nullptr) return next(arguments...);
    auto forward = [&] { return next(arguments...); };
    Call call(*thread, function, forward);
    Recipe()(call, arguments...);
    return call.result();
  }

  template <Function function, class Recipe>
  static void* with(Recipe) {
    return reinterpret_cast<void*>(&run<function, Recipe>);
  }
};

/// The preprocessor has no empty lists, so MPI_Finalize is given a parameter that nothing reads.
template <>
struct Wrapper<int()> : Wrapper<int(Address)> {};

}  // namespace

extern "C" [[gnu::visibility("default")]] void* const* scout_wrappers() {
#define SCOUT_WRAPPER(name, role, parameters, recipe)   \
  Wrapper<decltype(PMPI_##name)>::with<Function::name>( \
      [](Call& call, SCOUT_DECLARE([[maybe_unused]] auto&, parameters)) { recipe; }),
  static const std::array<void*, static_cast<std::size_t>(Function::count)> wrappers{SCOUT_MPI_CALLS(SCOUT_WRAPPER)};
  return wrappers.data();
}

}  // namespace scout::recorder
