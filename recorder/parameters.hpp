// Turns the parameter names of a row of calls.hpp into declarations.
#pragma once

#include <boost/preprocessor/seq/enum.hpp>
#include <boost/preprocessor/seq/transform.hpp>
#include <boost/preprocessor/tuple/to_seq.hpp>

/// `SCOUT_DECLARE(T, (a, b))` is `T a, T b`.
#define SCOUT_DECLARE(type, names) \
  BOOST_PP_SEQ_ENUM(BOOST_PP_SEQ_TRANSFORM(SCOUT_DECLARE_ONE, type, BOOST_PP_TUPLE_TO_SEQ(names)))
#define SCOUT_DECLARE_ONE(state, type, name) type name

/// `SCOUT_LIST (a, b)` is `a, b`.
#define SCOUT_LIST(...) __VA_ARGS__
