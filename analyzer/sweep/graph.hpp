// The steps of a worker's threads, packed for a forward sweep.
#pragma once

#include "analyzer/sweep/dependencies.hpp"
#include "analyzer/sweep/sweep.hpp"
#include "model/varint.hpp"

namespace scout {

/// The first byte of a step. Its dependency follows, and then what the sweep's rule needs to know.
struct StepHead {
  Step::Action action : 2;
  Dependency::Kind kind : 3;
  bool is_silent : 1;
  bool has_same_dependency : 1;  ///< as the step before
  bool is_marked : 1;            ///< for the rule to use
};

/// It takes one thread after the other.
class DependencyGraph {
 public:
  explicit DependencyGraph(LocationId first) : steps{first, {}} {}

  /// `describe(std::byte*& out)` appends up to 16 varints for the rule.
  void add(const Step& step, bool is_marked, auto describe) {
    const Dependency dependency = step.dependency;
    const bool is_same = std::exchange(dependency_, dependency.key()) == dependency.key();
    std::byte* out = bytes_.room(1 + 19 * varint::longest);
    *out++ = std::bit_cast<std::byte>(StepHead{step.action, dependency.kind(), step.is_silent, is_same, is_marked});
    if (dependency.kind() == Dependency::Kind::message && step.action == Step::Action::send) {
      varint::put(out, step.position - std::exchange(send_, step.position));
      varint::put(out, step.receiver);
    } else if (!is_same) {
      varint::put(out, dependency.owner());
      varint::put(out, dependency.number());
    }
    if (dependency.is_counted()) varint::put(out, step.count);
    describe(out);
    bytes_.truncate_at(out);
    ++size;
  }

  void end_thread() {
    steps.items.push_back(bytes_.cut());
    send_ = 0;
    dependency_ = 0;
  }

  Graph<std::byte> steps;
  std::uint64_t size = 0;  ///< in steps

 private:
  Column<std::byte> bytes_;
  Position send_ = 0;
  std::uint64_t dependency_ = 0;
};

}  // namespace scout
