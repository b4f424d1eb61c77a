#include "analyzer/match/receive_queues.hpp"

#include "model/sort.hpp"

namespace scout {

void ReceiveQueues::open(Rank receiver, const MpiRecords& mpi) {
  std::vector<std::uint32_t> queue_of_link;
  for (const Link& link : mpi.links) {
    const auto [entry, is_new] = queue_ids_.try_emplace({receiver, link.peer, link.comm}, queues_.size());
    if (is_new) queues_.push_back({receiver});
    queue_of_link.push_back(entry->second);
  }
  for (auto row = static_cast<std::uint32_t>(mpi.receives.size()); row-- > 0;) {
    Receive& receive = mpi.receives[row];
    if (receive.posted.envelope.link == absent) {
      receive.completion = absent;
    } else {
      next(receive) = std::exchange(queues_[queue_of_link[receive.posted.envelope.link]].head, row);
    }
  }
}

Receive* ReceiveQueues::search(const MpiRecords& mpi, std::uint32_t queue_id, std::uint32_t tag) {
  const Slice<Receive>& receives = mpi.receives;
  const auto key = [&](std::uint32_t of_tag) { return std::uint64_t{queue_id} << 32 | of_tag; };
  Queue& queue = queues_[queue_id];
  if (const auto list = passed_over_.find(key(tag)); list != passed_over_.end()) {
    Receive& receive = receives[list->second.head];
    if ((list->second.head = next(receive)) == absent) passed_over_.erase(list);
    --queue.passed_over;
    return &receive;
  }
  while (queue.head != absent) {
    const std::uint32_t row = queue.head;
    Receive& receive = receives[row];
    queue.head = std::exchange(next(receive), absent);
    if (receive.posted.envelope.tag == tag) return &receive;
    const auto [list, is_new] = passed_over_.try_emplace(key(receive.posted.envelope.tag), List{row, row});
    if (!is_new) next(receives[std::exchange(list->second.tail, row)]) = row;
    ++queue.passed_over;
  }
  return nullptr;
}

void ReceiveQueues::close(Matching& matching) {
  const auto give_up = [&](Rank receiver, std::uint32_t row) {
    const TracedProcess& process = matching.trace.processes[receiver];
    while (row != absent) {
      Receive& receive = matching.mpi[receiver].receives[row];
      matching.report.defects.note(DefectKind::unmatched_receive, process.thread_at(receive.completion).location,
                                   process.call_at(receive.completion).enter + receive.offset);
      receive.completion = absent;
      row = next(receive);
    }
  };
  for (const Queue& queue : queues_) give_up(queue.receiver, queue.head);
  for (const auto& [key, list] : passed_over_) give_up(queues_[key >> 32].receiver, list.head);
  for (MpiRecords& mpi : matching.mpi) {
    std::span<Receive> receives = mpi.receives.rows();
    sort_by(receives, [](const Receive& receive) { return receive.completion; });
    mpi.receives.shrink(take_while(receives, [](const Receive& r) { return r.completion != absent; }).size());
  }
}

}  // namespace scout
