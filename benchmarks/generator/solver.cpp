#include "generator/solver.hpp"

#include <algorithm>
#include <numeric>

#include "generator/grid.hpp"

namespace scout::generator {
namespace {

using Kind = Fault::Kind;

constexpr Ticks coupling_cost = 200 * microsecond;
constexpr Ticks sweep_cost = 100 * microsecond;
constexpr Ticks wake_up = 5 * microsecond;
constexpr std::uint32_t pipeline_blocks = 16;
constexpr std::uint32_t steps_per_spell = 5;
constexpr std::uint64_t small_bytes = 8;

class Solver {
 public:
  explicit Solver(Simulator& simulator) : simulator_(simulator) {}

  void run(bool has_sums) {
    for (step_ = 0; step_ < recipe_.steps; ++step_) {
      simulator_.within("time_step", [&] {
        work(assemble);
        work(compute);
        exchange_halos(simulator_);
        if (has_sums) sum("residual");
        work(update);
        for (const Fault& fault : recipe_.faults) {
          if (fault.kind == Kind::needless_barrier) simulator_.within("couple", [&] { couple(fault); });
          if (fault.kind == Kind::chain) simulator_.within("sweep", [&] { sweep(fault); });
          if (fault.kind == Kind::small_messages) simulator_.within("migrate", [&] { migrate(fault); });
        }
        if (has_sums) sum("step_size");
      });
    }
  }

 private:
  void sum(const std::string& name) {
    simulator_.within(name, [&] { simulator_.collective("MPI_Allreduce", simulator_.world()); });
  }

  /// The time that a thread of that rank takes for some work. Every version of a program draws the same noise.
  Ticks duration(std::uint32_t rank, Ticks cost, double load = 1) {
    const auto shares_node = [&](std::uint32_t other) {
      return other / Definitions::ranks_per_node == rank / Definitions::ranks_per_node;
    };
    for (const Fault& fault : recipe_.faults) {
      if (fault.kind == Kind::slow_node && !fault.is_fixed && std::ranges::any_of(fault.ranks, shares_node)) {
        load *= fault.factor;
      }
    }
    return scaled(cost, load * (1 + recipe_.noise * noise_.deviation()));
  }

  /// The work that a fault adds to a thread, as a share of the routine's cost.
  [[nodiscard]] double excess(const Fault& fault, const Routine& routine, std::uint32_t rank,
                              std::uint32_t thread) const {
    if (fault.function != routine.name && fault.kind != Kind::uneven_decomposition) return 0;
    const auto spread = [&](bool is_loaded, std::size_t loaded, std::uint32_t all) {
      if (fault.is_fixed) return (fault.factor - 1) * static_cast<double>(loaded) / all;
      return is_loaded ? fault.factor - 1 : 0;
    };
    const std::uint32_t size = simulator_.size();
    switch (fault.kind) {
      case Kind::moving_load: rank = (rank + step_ / steps_per_spell * (size / 7 + 1)) % size; [[fallthrough]];
      case Kind::slow_function:
      case Kind::uneven_decomposition: return spread(fault.holds_on(rank), fault.ranks.size(), size);
      case Kind::late_threads: return spread(thread + 1 == recipe_.threads, 1, recipe_.threads);
      default: return 0;
    }
  }

  [[nodiscard]] const Fault* find_unfixed(Kind kind, const Routine& routine) const {
    const auto found = std::ranges::find_if(recipe_.faults, [&](const Fault& fault) {
      return fault.kind == kind && fault.function == routine.name && !fault.is_fixed;
    });
    return found == recipe_.faults.end() ? nullptr : &*found;
  }

  void work(const Routine& routine) {
    const std::string name(routine.name);
    const Function function = simulator_.function(name);
    const bool is_serial = recipe_.threads == 1 || find_unfixed(Kind::serial_code, routine) != nullptr;
    const Fault* split = find_unfixed(Kind::tiny_regions, routine);
    const std::uint32_t regions = split ? split->count : 1;
    const ParallelLoop loop = is_serial ? ParallelLoop{} : loop_in(name);
    std::vector<Ticks> times(recipe_.threads);
    simulator_.within(name, [&] {
      for (const std::uint32_t rank : simulator_.ranks()) {
        for (std::uint32_t thread = 0; thread < recipe_.threads; ++thread) {
          double load = simulator_.slowdown(rank, function);
          for (const Fault& fault : recipe_.faults) load += excess(fault, routine, rank, thread);
          times[thread] = duration(rank, routine.cost, load / regions);
        }
        for (std::uint32_t region = 0; region < regions; ++region) {
          if (is_serial) {
            simulator_.spend(rank, std::reduce(times.begin(), times.end()));
          } else {
            simulator_.parallel_loop(rank, loop, times);
          }
        }
      }
    });
  }

  ParallelLoop loop_in(const std::string& name) {
    return {simulator_.function("!$omp parallel @" + name + ".c:10"),
            simulator_.function("!$omp for @" + name + ".c:11"),
            simulator_.function("!$omp implicit barrier @" + name + ".c:20"), wake_up};
  }

  void couple(const Fault& fault) {
    const auto part = [&](bool is_long_on_ranks) {
      for (const std::uint32_t rank : simulator_.ranks()) {
        const bool is_long = fault.holds_on(rank) == is_long_on_ranks;
        simulator_.spend(rank, duration(rank, coupling_cost, is_long ? fault.factor : 1));
      }
    };
    simulator_.within("fluid", [&] { part(true); });
    if (!fault.is_fixed) simulator_.collective("MPI_Barrier", simulator_.world());
    simulator_.within("particles", [&] { part(false); });
  }

  void sweep(const Fault& fault) {
    const Function solve = simulator_.function("solve_block");
    std::vector<Message> blocks(fault.is_fixed ? pipeline_blocks : 1);
    for (const std::uint32_t rank : simulator_.ranks()) {
      const Ticks time = duration(rank, sweep_cost) / std::ssize(blocks);
      const bool is_last = (rank + 1) % fault.count == 0 || rank + 1 == simulator_.size();
      for (Message& block : blocks) {
        if (rank % fault.count > 0) simulator_.receive(block);
        simulator_.enter(rank, solve);
        simulator_.spend(rank, time);
        simulator_.leave(rank, solve);
        if (!is_last) block = simulator_.send({.from = rank, .to = rank + 1, .bytes = 4096 / blocks.size()});
      }
    }
  }

  void migrate(const Fault& fault) {
    const std::uint32_t messages = fault.is_fixed ? 1 : fault.count;
    for (std::uint32_t i = 0; i < messages; ++i) simulator_.shift(1, small_bytes * fault.count / messages);
  }

  Simulator& simulator_;
  const Recipe& recipe_ = simulator_.recipe();
  Random noise_{recipe_.seed + 1};  // not the simulator's, which also draws for each call of MPI
  std::uint32_t step_ = 0;
};

}  // namespace

bool is_solver_function(std::string_view name) {
  return name == assemble.name || name == compute.name || name == update.name;
}

void solver(Simulator& simulator) { Solver(simulator).run(true); }

void explicit_solver(Simulator& simulator) { Solver(simulator).run(false); }

}  // namespace scout::generator
