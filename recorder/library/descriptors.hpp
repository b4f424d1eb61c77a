// A program may close descriptors that it never opened, and get their numbers for files of its own. So the recorder
// keeps none open, and has one for a moment only while no other thread can do that.
#pragma once

#include <cstdint>
#include <optional>

#include "basics.hpp"

namespace scout::recorder {

/// Any number of threads may have the recorder's turn, or one the program's. No signal handler runs meanwhile, so one
/// can take a turn too.
class DescriptorTurn {
 public:
  enum class Of : std::uint8_t { recorder, program };

  explicit DescriptorTurn(Of user = Of::recorder);
  DescriptorTurn(const DescriptorTurn&) = delete;
  DescriptorTurn& operator=(const DescriptorTurn&) = delete;
  ~DescriptorTurn();

 private:
  std::optional<SignalsBlocked> signals_;  ///< if this took the turn
};

}  // namespace scout::recorder
