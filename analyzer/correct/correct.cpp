// A controlled logical clock. A forward sweep moves receives behind their sends; then each jump is smoothed backwards.
#include "analyzer/correct/correct.hpp"

#include <limits>

#include "analyzer/correct/logical_clock.hpp"
#include "analyzer/correct/smoothing.hpp"
#include "analyzer/sweep/forward.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

constexpr double latency_seconds = 1e-6;

/// How late a logical send may be.
struct Bound {
  Ref send;
  Ticks time;
};

/// A step in a collective. The owner of its dependency collects them, and tells each logical send the earliest logical
/// receive.
struct CollectiveStep {
  std::uint64_t dependency;
  Ticks bound;  ///< unbounded if the step is silent
  Ref at;
  Step::Action action;
};

class Corrector {
 public:
  Corrector(const Context& context, const LocalTrace& trace, const Matches& matches, const ByRank<Threading>& threading)
      : context_(context),
        trace_(trace),
        matches_(matches),
        threading_(threading),
        latency_(static_cast<Ticks>(latency_seconds * context.definitions.ticks_per_second + 1e-6)) {}

  CorrectedClocks run(DefectLog& defects) {
    find_jumps(defects);
    find_bounds();

    auto correction = context_.by_location<Slice<CorrectionPoint>>();
    Column<CorrectionPoint> points;
    double largest = 0;
    for_each_thread([&](const Steps& steps, const Thread& thread) {
      if (!jumps_on(thread).empty()) smooth(steps, thread, points);
      for (const CorrectionPoint& point : points) largest = std::max(largest, point.shift);
      correction[thread.location] = points.cut();
    });
    return {std::move(correction),
            context_.exchange.all_reduce(static_cast<Ticks>(largest),
                                         [](Ticks& most, Ticks other) { most = std::max(most, other); })};
  }

 private:
  void for_each_thread(auto visit) {
    for (const TracedProcess& process : trace_.processes) {
      const Steps steps(process, matches_, threading_[process.rank], scratch_);
      for (const Thread& thread : process.threads) visit(steps, thread);
    }
  }

  void find_jumps(DefectLog& defects) {
    DependencyGraph graph(trace_.threads.first);
    for_each_thread([&](const Steps& steps, const Thread& thread) {
      Ticks time = matches_.overview.begin.value_or(0);
      steps.for_each(thread, [&](const Step& step) {
        graph.add(step, false, [&](std::byte*& out) { varint::put_signed(out, step.time - time); });
        time = step.time;
      });
      graph.end_thread();
    });
    ForwardSweep sweep(context_, std::move(graph));
    Column<Jump> own;
    Slice<Jump> found = sweep.walk([&] { return LogicalClock{latency_}; }, defects).jumps.cut();
    sweep.return_results(std::move(found), [&](const Jump& jump) { own.push_back(jump); });
    sort_by(own, [](const Jump& jump) { return Ref{jump.location, jump.step}.key(); });
    jumps_ = own.cut();
  }

  [[nodiscard]] std::span<Jump> jumps_on(const Thread& thread) const {
    return rows_with(jumps_.rows(), thread.location, &Jump::location);
  }

  /// Calls `visit(step, shift, is_jump)` with the shifts of the forward sweep.
  void for_each_shifted(const Steps& steps, const Thread& thread, auto visit) const {
    std::span<Jump> jumps = jumps_on(thread);
    Ticks shift = 0;
    Ticks shifted_at = 0;
    std::uint32_t index = 0;
    steps.for_each(thread, [&](const Step& step) {
      const bool is_jump = !jumps.empty() && jumps.front().step == index;
      if (is_jump) {
        shift = jumps.front().shift;
        shifted_at = step.time;
        jumps = jumps.subspan(1);
      }
      ++index;
      visit(step, decayed(shift, step.time - shifted_at), is_jump);
    });
  }

  void find_bounds() {
    Column<Ticks> bounds;
    for (const Thread& thread : trace_.threads) {
      if (!jumps_on(thread).empty()) std::fill_n(bounds.extend(thread.positions), thread.positions, unbounded);
      bounds_[thread.location] = bounds.cut();
    }
    for (const TracedProcess& process : trace_.processes) {
      const std::size_t dependencies =
          2 * threading_[process.rank].teams.size() + threading_[process.rank].barrier_instances;
      std::fill_n(bounds.extend(dependencies), dependencies, unbounded);
      team_bounds_[process.rank] = bounds.cut();
    }
    Column<CollectiveStep> visits;
    const auto keep_visit = [&](const CollectiveStep& visit) { visits.push_back(visit); };
    const auto keep_bound = [&](const Bound& bound) {
      if (!bounds_[bound.send.location].empty()) bounds_[bound.send.location][bound.send.position] = bound.time;
    };
    Mailbox<Bound, CollectiveStep> mail(context_.exchange, Overloaded{keep_visit, keep_bound});
    for_each_thread([&](const Steps& steps, const Thread& thread) {
      for_each_shifted(steps, thread, [&](const Step& step, Ticks shift, bool) {
        const Dependency dependency = step.dependency;
        const Ticks bound = step.time + shift - latency_;
        if (dependency.kind() == Dependency::Kind::team) {
          if (step.action == Step::Action::receive)
            bound_of(dependency) = std::min(bound_of(dependency), step.time + shift);
        } else if (dependency.kind() == Dependency::Kind::collective) {
          mail.post(
              WorkerId{dependency.owner()},
              CollectiveStep{
                  dependency.key(), step.is_silent ? unbounded : bound, {thread.location, step.position}, step.action});
        } else if (step.action == Step::Action::receive) {
          mail.post(context_.owner(LocationId{dependency.owner()}),
                    Bound{{LocationId{dependency.owner()}, dependency.number()}, bound});
        }
      });
    });
    mail.finish();

    // From the last dependency to the first, because one that relays has the bound of the next one too.
    sort_by(visits, [](const CollectiveStep& visit) { return visit.dependency; });
    Ticks bound = unbounded;
    for (std::size_t end = visits.size(), begin = end; end > 0; end = begin) {
      const Ticks of_next = std::exchange(bound, unbounded);
      for (; begin > 0 && visits[begin - 1].dependency == visits[end - 1].dependency; --begin) {
        if (visits[begin - 1].action == Step::Action::receive) bound = std::min(bound, visits[begin - 1].bound);
        if (visits[begin - 1].action == Step::Action::relay) bound = std::min(bound, of_next);
      }
      for (const CollectiveStep& visit : visits.rows().subspan(begin, end - begin)) {
        if (visit.action == Step::Action::receive || visit.bound == unbounded) continue;
        mail.post(context_.owner(visit.at.location), Bound{visit.at, bound});
      }
    }
    mail.finish();
  }

  Ticks& bound_of(Dependency of_team) {
    return team_bounds_[context_.rank_of(LocationId{of_team.owner()})][of_team.number()];
  }

  void smooth(const Steps& steps, const Thread& thread, Column<CorrectionPoint>& points) {
    const Slice<Ticks> bounds = std::move(bounds_[thread.location]);
    smoothing_.start(thread.calls[0].enter);
    for_each_shifted(steps, thread, [&](const Step& step, Ticks shift, bool is_jump) {
      if (is_jump) {
        smoothing_.add_jump(step.position, step.time, shift);
      } else if (step.action != Step::Action::receive) {
        const Ticks bound =
            step.dependency.kind() == Dependency::Kind::team ? bound_of(step.dependency) : bounds[step.position];
        if (bound != unbounded) smoothing_.add_send(step.position, step.time, bound);
      }
    });
    smoothing_.finish(points);
  }

  static constexpr Ticks unbounded = std::numeric_limits<Ticks>::max();

  const Context& context_;
  const LocalTrace& trace_;
  const Matches& matches_;
  const ByRank<Threading>& threading_;
  Ticks latency_;
  Column<std::uint64_t> scratch_;
  Slice<Jump> jumps_;
  /// By position, on threads that jump.
  ByLocation<Slice<Ticks>> bounds_ = context_.by_location<Slice<Ticks>>();
  ByRank<Slice<Ticks>> team_bounds_ = context_.by_rank<Slice<Ticks>>();  ///< by dependency
  Smoothing smoothing_;
};

}  // namespace

bool needs_correction(TimeCorrection policy, const Overview& run) {
  constexpr double tolerated_share = 1e-4;
  if (policy != TimeCorrection::when_needed) return policy == TimeCorrection::always;
  return run.violation_sum.value() > tolerated_share * run.thread_time.value();
}

CorrectedClocks correct_clocks(const Context& context, const LocalTrace& trace, const Matches& matches,
                               const ByRank<Threading>& threading, DefectLog& defects) {
  context.begin_stage("correct clocks");
  return Corrector(context, trace, matches, threading).run(defects);
}

}  // namespace scout
