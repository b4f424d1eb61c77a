// Turns a row of calls.hpp into the functions that this MPI has for it, and into their declarations.
#pragma once

#include <boost/preprocessor/control/iif.hpp>
#include <boost/preprocessor/facilities/is_empty.hpp>
#include <boost/preprocessor/seq/enum.hpp>
#include <boost/preprocessor/seq/transform.hpp>
#include <boost/preprocessor/tuple/to_seq.hpp>
#include <cstddef>

#include "calls.hpp"
#include "mpi_functions.hpp"

namespace scout::recorder {

/// A call may also have a form with large counts, and may be an extension in one MPI and standard in another.
inline constexpr std::size_t forms = 4;
inline constexpr std::size_t wrapper_count = forms * static_cast<std::size_t>(Function::count);
constexpr std::size_t wrapper_index(Function function, std::size_t form) {
  return forms * static_cast<std::size_t>(function) + form;
}

}  // namespace scout::recorder

/// Expands to `F(symbol, form, name, ...)` for each form that the MPI library defines.
#define SCOUT_EACH_FORM(F, name, ...)                       \
  SCOUT_IF_DEFINED(F, MPI_##name, 0, name, __VA_ARGS__)     \
  SCOUT_IF_DEFINED(F, MPI_##name##_c, 1, name, __VA_ARGS__) \
  SCOUT_IF_DEFINED(F, MPIX_##name, 2, name, __VA_ARGS__)    \
  SCOUT_IF_DEFINED(F, MPIX_##name##_c, 3, name, __VA_ARGS__)
#define SCOUT_IF_DEFINED(F, symbol, ...) \
  BOOST_PP_IIF(BOOST_PP_IS_EMPTY(SCOUT_HAS_##symbol), F, SCOUT_NOTHING)(symbol, __VA_ARGS__)
#define SCOUT_NOTHING(...)

/// `SCOUT_DECLARE(T, (a, b))` is `T a, T b`.
#define SCOUT_DECLARE(type, names) \
  BOOST_PP_SEQ_ENUM(BOOST_PP_SEQ_TRANSFORM(SCOUT_DECLARE_ONE, type, BOOST_PP_TUPLE_TO_SEQ(names)))
#define SCOUT_DECLARE_ONE(state, type, name) type name
