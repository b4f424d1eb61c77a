// The names by which people know functions and programs, from symbols and command lines.
#pragma once

#include <string>
#include <string_view>

namespace scout::recorder {

/// Without types, arguments and the suffixes of optimised copies: "Foam::PCG::solve".
std::string function_name(std::string_view symbol, bool may_be_fortran);

/// The base name of the executable, or that of an interpreter with its script or module: "python3 solve.py". Other
/// arguments are left out, since they may be secret. The words of `command_line` each end with a zero.
std::string program_name(std::string_view command_line, std::string_view executable = {});

}  // namespace scout::recorder
