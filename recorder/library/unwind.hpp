// Takes the stack of the calling thread.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "log_format.hpp"

namespace scout::recorder {

inline constexpr std::size_t deepest_stack = 256;

/// Before any other function of this file.
void prepare_unwinding();

/// Fills in the return addresses, innermost first, and returns those that it found.
std::span<Address> unwind(std::span<Address> addresses);

/// Where the return addresses lie, innermost first. Empty if some are not plainly on the stack. This is slow.
std::vector<const Address*> locate_return_addresses();

}  // namespace scout::recorder
