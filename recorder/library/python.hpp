// The callers of an MPI call in a Python program, whose native stack shows only the interpreter.
#pragma once

#include <cstddef>
#include <span>
#include <unordered_set>

#include "log.hpp"

namespace scout::recorder {

class PythonStack {
 public:
  /// Whether the interpreter knows the calling thread.
  [[nodiscard]] static bool is_present();

  /// Fills in the running functions, innermost first, and returns their number. New ones are defined in the log.
  std::size_t walk(std::span<Address> functions, Log& log);

 private:
  std::unordered_set<void*> defined_;
};

}  // namespace scout::recorder
