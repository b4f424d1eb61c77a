#include "generator/grid.hpp"
#include "generator/solver.hpp"

namespace scout::generator {
namespace {

constexpr Ticks usual_preparation = 20 * microsecond;
constexpr Ticks long_preparation = 400 * microsecond;
constexpr double copied_bytes = 4e6;  // which take 0.4 ms

class DeviceSolver {
  using Kind = Fault::Kind;

 public:
  explicit DeviceSolver(Simulator& simulator) : simulator_(simulator) {
    for (const Routine& routine : {assemble, compute, update})
      kernels_.emplace_back(routine, simulator.kernel(std::string(routine.name)));
  }

  void run() {
    for (std::uint32_t step = 0; step < recipe_.steps; ++step) {
      simulator_.within("time_step", [&] {
        for (const std::uint32_t rank : simulator_.ranks()) offload(rank);
        exchange_halos(simulator_);
        simulator_.within("residual", [&] { simulator_.collective("MPI_Allreduce", simulator_.world()); });
      });
    }
  }

 private:
  [[nodiscard]] const Fault* find(Kind kind) const {
    const auto found = std::ranges::find(recipe_.faults, kind, &Fault::kind);
    return found == recipe_.faults.end() ? nullptr : &*found;
  }
  /// Every version of a program draws the same noise.
  double noise() { return 1 + recipe_.noise * noise_.deviation(); }

  void offload(std::uint32_t rank) {
    const Fault* late = find(Kind::late_host);
    const bool is_late = late != nullptr && late->holds_on(rank);
    const Ticks preparation = scaled(is_late ? scaled(long_preparation, late->factor) : usual_preparation, noise());
    const bool prepares_first = !is_late || !late->is_fixed;
    const Fault* copies = find(Kind::blocking_copies);

    if (prepares_first) prepare(rank, preparation);
    if (copies != nullptr) upload(rank, *copies);
    for (std::uint32_t stream = 0; stream < recipe_.devices * recipe_.streams; ++stream) {
      for (const auto& [routine, kernel] : kernels_) launch(rank, stream, routine, kernel);
    }
    if (!prepares_first) prepare(rank, preparation);
    for (std::uint32_t stream = 0; stream < recipe_.devices * recipe_.streams; ++stream)
      simulator_.wait_for_stream(rank, stream);
  }

  void prepare(std::uint32_t rank, Ticks time) {
    simulator_.enter(rank, prepare_);
    simulator_.spend(rank, time);
    simulator_.leave(rank, prepare_);
  }

  void upload(std::uint32_t rank, const Fault& fault) {
    simulator_.enter(rank, upload_);
    for (std::uint32_t device = 0; device < recipe_.devices; ++device) {
      simulator_.copy(rank, (device + 1) * recipe_.streams - 1, static_cast<std::uint64_t>(copied_bytes * fault.factor),
                      !fault.is_fixed);
    }
    simulator_.leave(rank, upload_);
  }

  /// The work that the faults add to a device, as a share of the routine's cost.
  [[nodiscard]] double excess(const Routine& routine, std::uint32_t rank, std::uint32_t device) const {
    double sum = 0;
    for (const Fault& fault : recipe_.faults) {
      const bool is_uneven = fault.kind == Kind::uneven_devices;
      if (!is_uneven && (fault.kind != Kind::slow_kernel || fault.function != routine.name)) continue;
      const double loaded =
          static_cast<double>(fault.ranks.size()) / simulator_.size() / (is_uneven ? recipe_.devices : 1);
      const bool is_loaded = fault.holds_on(rank) && (!is_uneven || device + 1 == recipe_.devices);
      sum += (fault.factor - 1) * (fault.is_fixed ? loaded : is_loaded ? 1 : 0);
    }
    return sum;
  }

  void launch(std::uint32_t rank, std::uint32_t stream, const Routine& routine, const Kernel& kernel) {
    const Fault* split = find(Kind::tiny_kernels);
    const std::uint32_t pieces =
        split != nullptr && !split->is_fixed && split->function == routine.name ? split->count : 1;
    const double load = (1 + excess(routine, rank, stream / recipe_.streams)) * noise() / recipe_.streams;
    for (std::uint32_t piece = 0; piece < pieces; ++piece)
      simulator_.launch(rank, stream, kernel, scaled(routine.cost, load / pieces));
  }

  Simulator& simulator_;
  const Recipe& recipe_ = simulator_.recipe();
  Random noise_{recipe_.seed + 1};
  std::vector<std::pair<Routine, Kernel>> kernels_;
  Function prepare_ = simulator_.function("prepare");
  Function upload_ = simulator_.function("upload");
};

}  // namespace

void device_solver(Simulator& simulator) { DeviceSolver(simulator).run(); }

}  // namespace scout::generator
