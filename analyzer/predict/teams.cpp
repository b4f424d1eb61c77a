#include "analyzer/predict/teams.hpp"

namespace scout {

std::vector<Slice<Ticks>> lateness_at_barriers(const TracedProcess& process, const Threading& threading) {
  std::vector<Slice<Ticks>> by_thread;
  Column<Ticks> times;
  const Column<Ticks> sums(threading.barrier_instances);
  for (std::size_t i = 0; i < threading.records.size(); ++i) {
    const Thread& thread = process.threads[i];
    Ticks met = thread.calls[0].enter;
    for (const Barrier& barrier : threading.records[i].barriers) {
      const Membership& member = threading.records[i].memberships[barrier.membership];
      const Call call = thread.call_at(barrier.enter);
      met = std::max(met, member.region == absent ? member.begin : thread.call_at(member.region).enter);
      times.push_back(std::max<Ticks>(0, call.enter - std::exchange(met, call.leave)));
      if (barrier.instance != absent) sums[barrier.instance] += times.back();
    }
    by_thread.push_back(times.cut());
  }
  for (std::size_t i = 0; i < by_thread.size(); ++i) {
    const ThreadRecords& records = threading.records[i];
    for (Ticks* time = by_thread[i].begin(); const Barrier& barrier : records.barriers) {
      const std::uint32_t members = threading.teams[records.memberships[barrier.membership].team].size;
      *time = barrier.instance == absent ? 0 : *time - sums[barrier.instance] / members;
      ++time;
    }
  }
  return by_thread;
}

}  // namespace scout
