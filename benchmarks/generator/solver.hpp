// The programs in which faults can be planted. A step of theirs takes 2 ms:
//
//   assemble (0.4 ms), compute (1 ms), exchange, a sum, update (0.6 ms), what the faults add, a sum
//
// So two imbalances before the first sum hide each other, while one on each side of it add up.
#pragma once

#include <string_view>

#include "generator/simulator.hpp"

namespace scout::generator {

struct Routine {
  std::string_view name;
  Ticks cost;  ///< on each thread or device
};

inline constexpr Routine assemble{"assemble", 400 * microsecond};
inline constexpr Routine compute{"compute", 1000 * microsecond};
inline constexpr Routine update{"update", 600 * microsecond};

bool is_solver_function(std::string_view name);

void solver(Simulator& simulator);
/// Without the sums.
void explicit_solver(Simulator& simulator);
/// The three functions are kernels, which share their work among the streams (device_solver.cpp). The host prepares a
/// step, launches them, waits for each stream, and then has the exchange and a sum.
void device_solver(Simulator& simulator);

}  // namespace scout::generator
