// The names that programmers gave their functions, from those that compilers made of them.
#pragma once

#include <string>
#include <string_view>

namespace scout::recorder {

/// Without types, arguments and the suffixes of optimised copies: "Foam::PCG::solve".
std::string function_name(std::string_view symbol, bool may_be_fortran);

}  // namespace scout::recorder
