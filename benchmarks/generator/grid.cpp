#include "generator/grid.hpp"

#include <cmath>

namespace scout::generator {

std::uint32_t grid_width(const Simulator& simulator) {
  auto width = static_cast<std::uint32_t>(std::sqrt(simulator.size()));
  while (simulator.size() % width != 0) --width;
  return simulator.size() / width;
}

void exchange_halos(Simulator& simulator) {
  const std::uint32_t size = simulator.size();
  const std::uint32_t width = grid_width(simulator);
  std::vector<std::uint32_t> distances{1, size - 1};
  if (width < size) distances.insert(distances.end(), {width, size - width});
  const auto sides = static_cast<std::uint32_t>(distances.size());
  const Function exchange = simulator.function("exchange");

  std::vector<Request> requests(std::size_t{size} * 2 * sides);
  const auto requests_of = [&](std::size_t rank) { return std::span(requests).subspan(rank * 2 * sides, 2 * sides); };
  for (const std::uint32_t rank : simulator.ranks()) {
    simulator.enter(rank, exchange);
    for (Request& request : requests_of(rank).first(sides)) request = simulator.irecv(rank);
  }
  for (const std::uint32_t rank : simulator.ranks()) {
    for (std::uint32_t side = 0; side < sides; ++side) {
      const Request sent = simulator.isend({.from = rank, .to = (rank + distances[side]) % size, .tag = side});
      requests_of(rank)[sides + side] = sent;
      requests_of(sent.message.to)[side].message = sent.message;
    }
  }
  for (const std::uint32_t rank : simulator.ranks()) {
    simulator.wait(rank, requests_of(rank));
    simulator.leave(rank, exchange);
  }
}

}  // namespace scout::generator
