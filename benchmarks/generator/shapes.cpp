// The programs. Each stresses the analysis in a different way.
#include <algorithm>
#include <array>
#include <queue>

#include "generator/extremes.hpp"
#include "generator/grid.hpp"
#include "generator/random_program.hpp"
#include "generator/simulator.hpp"
#include "generator/solver.hpp"

namespace scout::generator {
namespace {

std::vector<Function> numbered_functions(Simulator& simulator, const std::string& stem, std::size_t count) {
  std::vector<Function> functions(count);
  for (std::size_t i = 0; i < count; ++i) functions[i] = simulator.function(stem + std::to_string(i));
  return functions;
}

void halo(Simulator& simulator) {
  for (int step = 1; simulator.wants_more(); ++step) {
    simulator.everyone_works("assemble", 40);
    simulator.everyone_works("compute", 100);
    exchange_halos(simulator);
    simulator.everyone_works("update", 20);
    if (step % 10 == 0) simulator.collective("MPI_Allreduce", simulator.world());
  }
}

void ping_pong(Simulator& simulator) {
  const Function compute = simulator.function("compute");
  while (simulator.wants_more()) {
    for (const std::uint32_t rank : simulator.ranks()) {
      simulator.work(rank, compute, 5 * microsecond);
      if ((rank ^ 1) < simulator.size()) simulator.receive(simulator.send({.from = rank, .to = rank ^ 1}));
    }
  }
}

void ring(Simulator& simulator) {
  while (simulator.wants_more()) {
    simulator.everyone_works("compute", 20);
    simulator.shift(1);
    simulator.shift(simulator.size() - 1);
  }
}

void wavefront(Simulator& simulator) {
  const std::uint32_t size = simulator.size();
  const std::uint32_t width = grid_width(simulator);
  const Function compute = simulator.function("compute");
  std::vector<Message> from_left(size);
  std::vector<Message> from_above(size);
  for (int plane = 0; simulator.wants_more(); ++plane) {
    const bool is_backward = plane / 16 % 2 == 1;
    const auto rank_at = [&](std::uint32_t place) { return is_backward ? size - 1 - place : place; };
    for (std::uint32_t place = 0; place < size; ++place) {
      const std::uint32_t rank = rank_at(place);
      if (place % width > 0) simulator.receive(from_left[place]);
      if (place >= width) simulator.receive(from_above[place]);
      simulator.work(rank, compute, 30 * microsecond);
      if ((place + 1) % width > 0) from_left[place + 1] = simulator.send({rank, rank_at(place + 1)});
      if (place + width < size) from_above[place + width] = simulator.send({rank, rank_at(place + width)});
    }
  }
}

void master_worker(Simulator& simulator) {
  const Function compute = simulator.function("compute");
  const auto comes_later = [](const Message& a, const Message& b) {
    return std::pair(a.arrival, a.from) > std::pair(b.arrival, b.from);
  };
  std::priority_queue<Message, std::vector<Message>, decltype(comes_later)> results;
  const auto assign = [&](std::uint32_t worker) {
    simulator.call(0, compute, 2 * microsecond);
    simulator.receive(simulator.send({.from = 0, .to = worker}));
    simulator.work(worker, compute, 3 * microsecond * simulator.size());
    results.push(simulator.send({.from = worker, .to = 0}));
  };
  for (std::uint32_t worker = 1; worker < simulator.size(); ++worker) assign(worker);
  while (!results.empty()) {
    const Message result = results.top();
    results.pop();
    simulator.receive(result);
    if (simulator.wants_more()) assign(result.from);
  }
}

/// A new partner's interval reaches back to MPI_Init, past all the exchanges with the neighbour.
void rare_partners(Simulator& simulator) {
  for (std::uint32_t distance = 2; simulator.wants_more(); ++distance) {
    for (int step = 0; step < 4; ++step) {
      simulator.everyone_works("compute", 20);
      simulator.shift(1);
    }
    simulator.everyone_works("update", 50);
    simulator.shift(distance % simulator.size());
  }
}

void collectives(Simulator& simulator) {
  const std::uint32_t width = grid_width(simulator);
  std::vector<const Communicator*> rows;
  for (auto first = simulator.ranks().begin(); first != simulator.ranks().end(); first += width) {
    rows.push_back(&simulator.communicator({first, first + width}));
  }
  for (std::uint32_t step = 0; simulator.wants_more(); ++step) {
    for (const char* call : {"MPI_Allreduce", "MPI_Bcast", "MPI_Reduce", "MPI_Scan", "MPI_Barrier"}) {
      simulator.everyone_works("compute", 20);
      for (const Communicator* row : rows) simulator.collective("MPI_Allreduce", *row);
      simulator.collective(call, simulator.world(), step % simulator.size());
    }
  }
}

/// Each rank calls `routines` functions, each of which calls `kernels` others; rank 0 does so `repeats` times.
void call_tree(Simulator& simulator, std::size_t routines, std::size_t kernels, int repeats) {
  const std::vector<Function> outer = numbered_functions(simulator, "routine_", routines);
  const std::vector<Function> inner = numbered_functions(simulator, "kernel_", kernels);
  for (std::size_t step = 0; simulator.wants_more(); ++step) {
    const Function routine = outer[step % routines];
    for (const std::uint32_t rank : simulator.ranks()) {
      simulator.enter(rank, routine);
      for (int i = 0; i < (rank == 0 ? repeats : 1); ++i) {
        for (const Function kernel : inner) simulator.call(rank, kernel, microsecond / 2);
      }
      simulator.leave(rank, routine);
    }
    if (step % 4 > 0) continue;
    simulator.everyone_works("compute", 50);
    exchange_halos(simulator);
    if (step % 40 == 0) simulator.collective("MPI_Allreduce", simulator.world());
  }
}

void recursion(Simulator& simulator) {
  constexpr int deepest = 100'000;
  const Function descend = simulator.function("descend");
  while (simulator.wants_more()) {
    int depth = 0;
    for (; depth < deepest && simulator.wants_more(); ++depth) {
      for (const std::uint32_t rank : simulator.ranks()) simulator.enter(rank, descend);
      if (depth % 100 > 0) continue;
      simulator.everyone_works("compute", 20);
      simulator.shift(1);
    }
    for (; depth > 0; --depth) {
      for (const std::uint32_t rank : simulator.ranks()) simulator.leave(rank, descend);
    }
  }
}

constexpr std::array<Shape, 27> all_shapes{{
    {"random", "blocking and non-blocking messages, wildcards, collectives on sub-communicators", 0, 1, random_program},
    {"halo", "a stencil on a torus, with non-blocking messages", 16, 1, halo},
    {"ping-pong", "pairs that take turns: the longest chain of waits", 2, 1, ping_pong},
    {"ring", "MPI_Sendrecv to both neighbours", 32, 1, ring},
    {"wavefront", "sweeps across a grid, there and back", 16, 1, wavefront},
    {"master-worker", "a master that hands out tasks to whoever is done", 1001, 1, master_worker},
    {"rare-partners", "a ring whose ranks also meet each other rank once, until all have met", 256, 1, rare_partners},
    {"collectives", "collectives of every class, on the world and on the rows of a grid", 16, 1, collectives},
    {"calls", "mostly calls of user functions, as in real codes", 4, 1, [](Simulator& s) { call_tree(s, 12, 40, 1); }},
    {"call-paths", "10,000 call paths", 4, 1, [](Simulator& s) { call_tree(s, (s.variety(10'000) + 9) / 10, 10, 1); }},
    {"recursion", "a recursion of up to 100,000 calls", 2, 1, recursion},
    {"one-large-rank", "rank 0 has most of the events", 8, 1, [](Simulator& s) { call_tree(s, 12, 20, 100); }},
    {"hybrid", "the stencil, with OpenMP", 4, 4, halo},
    {"many-threads", "the stencil, on one rank with 64 threads", 1, 64, halo},
    {"short-regions", "parallel regions of two microseconds", 2, 2, short_regions},
    {"many-to-one", "all send to rank 0, and nothing comes back", 64, 1, many_to_one},
    {"tags", "a million tags, received in the reverse order", 2, 1, many_tags},
    {"all-to-all", "non-blocking messages from each rank to all others", 128, 1, all_to_all},
    {"communicators", "messages and sums on 10,000 small communicators", 64, 1, many_communicators},
    {"wildcards", "messages to random ranks, received from any source with any tag", 32, 1, wildcards},
    {"polling", "a ring that calls MPI_Test until its message has come", 8, 1, polling},
    {"one-sided", "puts between fences, and under locks", 16, 1, one_sided},
    {"own-functions", "each rank has a function of its own", 1000, 1, own_functions},
    {"solver", "a stencil with two global sums in each step, which takes faults", 16, 1, solver, true},
    {"explicit-solver", "the same without the sums", 16, 1, explicit_solver, true},
    {"cuda-solver", "a solver on devices, as Score-P 4 records CUDA", 16, 1, device_solver, true, DeviceForm::cuda},
    {"hip-solver", "the same, as Score-P 9 records HIP", 16, 1, device_solver, true, DeviceForm::hip},
}};

}  // namespace

std::span<const Shape> shapes() { return all_shapes; }

}  // namespace scout::generator
