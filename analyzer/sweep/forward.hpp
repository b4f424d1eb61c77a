// The forward sweep: moves each logical receive behind its logical sends, and with it all that follows on its thread.
#pragma once

#include <future>

#include "analyzer/sweep/dependencies.hpp"
#include "analyzer/sweep/sweep.hpp"
#include "model/varint.hpp"

namespace scout {

struct ForwardRules {
  /// What is left of a shift after some time.
  [[nodiscard]] Ticks decayed(Ticks shift, Ticks elapsed) const {
    return decays && shift > 0 ? std::max<Ticks>(0, shift - (elapsed + decay_time - 1) / decay_time) : shift;
  }

  static constexpr Ticks decay_time = 100'000;  ///< that it takes to lose one tick of a shift

  Ticks latency = 0;  ///< between processes
  bool decays = false;
  bool keeps_every_jump = false;  ///< or only the last of each thread
};

/// A step that had to move further than the steps before it.
struct Jump {
  LocationId location;
  std::uint32_t step;
  Ticks shift;
};

/// The steps of a worker's threads, packed. It takes one thread after the other.
class DependencyGraph {
 public:
  // A step starts with a byte: two bits of its action, two of the kind of its dependency, and these.
  static constexpr unsigned silent_bit = 16;
  static constexpr unsigned same_dependency_bit = 32;

  static bool is_counted(Dependency::Kind kind) {
    return kind == Dependency::Kind::collective || kind == Dependency::Kind::team;
  }

  /// Times are stored as differences, the first from `origin`. It must be the same on all workers.
  DependencyGraph(LocationId first, Ticks origin) : steps{first, {}}, origin_(origin), time_(origin) {}

  [[nodiscard]] Ticks origin() const { return origin_; }
  void add(const Step& step) {
    const bool is_same = std::exchange(dependency_, step.dependency.key()) == step.dependency.key();
    std::byte* out = bytes_.room(1 + 4 * varint::longest);
    *out++ = static_cast<std::byte>(unsigned(step.action) | unsigned(step.dependency.kind) << 2 |
                                    (step.is_silent ? silent_bit : 0) | (is_same ? same_dependency_bit : 0));
    varint::put_signed(out, step.time - std::exchange(time_, step.time));
    if (step.dependency.kind == Dependency::Kind::message && step.action == Step::Action::send) {
      varint::put(out, step.position - std::exchange(send_, step.position));
      varint::put(out, step.receiver);
    } else if (!is_same) {
      varint::put(out, step.dependency.owner);
      varint::put(out, step.dependency.number);
    }
    if (is_counted(step.dependency.kind)) varint::put(out, step.count);
    bytes_.truncate_at(out);
    ++size;
  }
  void end_thread();

  Graph<std::byte> steps;
  std::uint64_t size = 0;  ///< in steps

 private:
  Column<std::byte> bytes_;
  Ticks origin_;
  Ticks time_;
  Position send_ = 0;
  std::uint64_t dependency_ = 0;
};

class ForwardSweep {
 public:
  /// If there is one process with threads to spare, this only starts the sweep.
  ForwardSweep(const Context& context, DependencyGraph graph, const ForwardRules& rules);

  /// Returns the jumps of this worker's threads, in order.
  Slice<Jump> finish(DefectLog& defects);

 private:
  Sweep sweep_;
  DefectLog defects_;
  Slice<Jump> found_;
  std::future<Slice<Jump>> jumps_;
};

}  // namespace scout
