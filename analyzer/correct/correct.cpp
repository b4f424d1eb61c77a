// A controlled logical clock. A forward sweep moves receives behind their sends; then each jump is smoothed backwards.
#include <limits>

#include "analyzer/correct/smoothing.hpp"
#include "analyzer/stages.hpp"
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

/// A step at the gate of a collective. Its namer collects them, and tells each logical send the earliest logical
/// receive.
struct Visit {
  std::uint64_t dependency;
  Ticks bound;  ///< unbounded if the step is silent
  Ref at;
  Step::Action action;
};

class Corrector {
 public:
  Corrector(const Context& context, Share& share)
      : context_(context),
        share_(share),
        rules_{.latency = static_cast<Ticks>(latency_seconds * context.definitions.ticks_per_second + 1e-6),
               .decays = true,
               .keeps_every_jump = true} {}

  std::pair<ClockCorrection, Ticks> run() {
    StepWriter writer(share_.overview.begin.value_or(0));
    for_each_thread([&](const Steps& steps, const Thread& thread) {
      steps.for_each(thread, [&](const Step& step) { writer.add(step); });
      writer.end_thread();
    });
    jumps_ = ForwardSweep(context_, std::move(writer), rules_).finish(share_.defects);
    find_bounds();

    ClockCorrection correction;
    Column<CorrectionPoint> points;
    double largest = 0;
    for_each_thread([&](const Steps& steps, const Thread& thread) {
      if (!jumps_on(thread).empty()) smooth(steps, thread, points);
      for (const CorrectionPoint& point : points) largest = std::max(largest, point.shift);
      correction.push_back(points.cut());
    });
    return {std::move(correction),
            context_.exchange.all_reduce(static_cast<Ticks>(largest),
                                         [](Ticks& most, Ticks other) { most = std::max(most, other); })};
  }

 private:
  void for_each_thread(auto visit) {
    for (const TracedProcess& process : share_.processes) {
      const Steps steps(share_, process, Purpose::clock_correction, scratch_);
      for (const Thread& thread : process.threads) visit(steps, thread);
    }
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
      visit(step, rules_.decayed(shift, step.time - shifted_at), is_jump);
    });
  }

  void find_bounds() {
    Column<Ticks> bounds;
    for (const Thread& thread : share_.threads) {
      if (!jumps_on(thread).empty()) std::fill_n(bounds.extend(thread.positions), thread.positions, unbounded);
      bounds_.push_back(bounds.cut());
    }
    for (const TracedProcess& process : share_.processes) {
      const std::size_t dependencies = 2 * process.teams.size() + process.barrier_instances;
      std::fill_n(bounds.extend(dependencies), dependencies, unbounded);
      team_bounds_.push_back(bounds.cut());
    }
    Column<Visit> visits;
    Mailbox<Bound, Visit> mail(context_.exchange, Overloaded{[&](const Visit& visit) { visits.push_back(visit); },
                                                             [&](const Bound& bound) {
                                                               const Slice<Ticks>& own =
                                                                   bounds_[bound.send.location - share_.first_location];
                                                               if (!own.empty()) own[bound.send.position] = bound.time;
                                                             }});
    for_each_thread([&](const Steps& steps, const Thread& thread) {
      for_each_shifted(steps, thread, [&](const Step& step, Ticks shift, bool) {
        const Dependency dependency = step.dependency;
        const Ticks bound = step.time + shift - rules_.latency;
        if (dependency.kind == Dependency::Kind::team) {
          if (step.action == Step::Action::pass)
            bound_of(dependency) = std::min(bound_of(dependency), step.time + shift);
        } else if (dependency.kind == Dependency::Kind::collective) {
          mail.post(
              WorkerId{dependency.owner},
              Visit{
                  dependency.key(), step.is_silent ? unbounded : bound, {thread.location, step.position}, step.action});
        } else if (step.action == Step::Action::pass) {
          mail.post(context_.owner(LocationId{dependency.owner}),
                    Bound{{LocationId{dependency.owner}, dependency.number}, bound});
        }
      });
    });
    mail.finish();

    // From the last gate to the first, because a gate that relays has the bound of the next one too.
    sort_by(visits, [](const Visit& visit) { return visit.dependency; });
    Ticks bound = unbounded;
    for (std::size_t end = visits.size(), begin = end; end > 0; end = begin) {
      const Ticks of_next = std::exchange(bound, unbounded);
      for (; begin > 0 && visits[begin - 1].dependency == visits[end - 1].dependency; --begin) {
        if (visits[begin - 1].action == Step::Action::pass) bound = std::min(bound, visits[begin - 1].bound);
        if (visits[begin - 1].action == Step::Action::relay) bound = std::min(bound, of_next);
      }
      for (const Visit& visit : visits.rows().subspan(begin, end - begin)) {
        if (visit.action == Step::Action::pass || visit.bound == unbounded) continue;
        mail.post(context_.owner(visit.at.location), Bound{visit.at, bound});
      }
    }
    mail.finish();
  }

  Ticks& bound_of(Dependency of_team) {
    return team_bounds_[context_.rank_of(LocationId{of_team.owner}) - share_.first_rank][of_team.number];
  }

  void smooth(const Steps& steps, const Thread& thread, Column<CorrectionPoint>& points) {
    const Slice<Ticks> bounds = std::move(bounds_[thread.location - share_.first_location]);
    smoothing_.start(thread.calls[0].enter);
    for_each_shifted(steps, thread, [&](const Step& step, Ticks shift, bool is_jump) {
      if (is_jump) {
        smoothing_.add_jump(step.position, step.time, shift);
      } else if (step.action != Step::Action::pass) {
        const Ticks bound =
            step.dependency.kind == Dependency::Kind::team ? bound_of(step.dependency) : bounds[step.position];
        if (bound != unbounded) smoothing_.add_send(step.position, step.time, bound);
      }
    });
    smoothing_.finish(points);
  }

  static constexpr Ticks unbounded = std::numeric_limits<Ticks>::max();

  const Context& context_;
  Share& share_;
  ForwardRules rules_;
  Column<std::uint64_t> scratch_;
  Slice<Jump> jumps_;
  std::vector<Slice<Ticks>> bounds_;       ///< by thread and position, on threads that jump
  std::vector<Slice<Ticks>> team_bounds_;  ///< by process and gate
  Smoothing smoothing_;
};

}  // namespace

std::pair<ClockCorrection, Ticks> correct_clocks(const Context& context, Share& share) {
  context.progress.begin(context.exchange, "correct clocks");
  return Corrector(context, share).run();
}

}  // namespace scout
