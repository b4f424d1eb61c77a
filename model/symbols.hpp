// The names that compilers give to functions.
#pragma once

#include <string>
#include <string_view>

namespace scout {

/// The name in the source of a symbol of C++ or Rust, without Rust's hash. Any other name stays as it is.
std::string demangled(std::string_view name);

/// Demangled, and without its result, template arguments and parameters: "void a::B<int>::run(int) const" becomes
/// "a::B::run". What is no signature stays as it is.
std::string qualified_name(std::string_view name);

}  // namespace scout
