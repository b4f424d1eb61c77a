// The calls of a lock epoch may block until their target is back in MPI.
#include "analyzer/detect/epochs.hpp"
#include "patterns/hidden.hpp"

namespace scout {
namespace {

/// Goes to the worker of the target.
struct TargetQuery {
  ProgressWait waiting;
  Ref waiter;
  Rank target;
  WaitKind kind;
};

struct TargetReturn {
  TargetQuery query;
  Ref cause;
  Call entry;
};

}  // namespace

void detect_target_progress(const Detection& detection, const ByRank<Epochs>& all) {
  const Context& context = detection.context;
  Mailbox<TargetQuery, TargetReturn>* replies = nullptr;
  const auto answer = [&](const TargetQuery& query) {
    const Thread& target = detection.trace.processes[query.target].master();
    const auto position =
        target.positions == 0 ? std::nullopt : awaited_return(query.waiting, target, 0, target.positions - 1);
    if (!position) return;
    replies->reply(context.owner(query.waiter.location),
                   TargetReturn{query, {target.location, *position}, target.call_at(*position)});
  };
  const auto keep = [&](const TargetReturn& found) {
    const auto& [waiting, waiter, target, kind] = found.query;
    detection.settled_waits.push_back(
        {waiter, found.cause, found.entry.enter - waiting.enter, waiting.leave - found.entry.leave, 0, kind});
  };
  Mailbox<TargetQuery, TargetReturn> mail(context.exchange, Overloaded{answer, keep});
  replies = &mail;

  const Ticks transfer = longest_transfer(0, context.definitions.ticks_per_second);
  for (const TracedProcess& process : detection.trace.processes) {
    const auto ask = [&](Position position, Rank target, WaitKind kind) {
      const Call call = process.call_at(position);
      if (!target.valid() || target == process.rank || call.duration() <= transfer) return;
      mail.post(context.owner(target),
                TargetQuery{{call.enter, call.leave, transfer}, process.ref_at(position), target, kind});
    };
    const Epochs& epochs = all[process.rank];
    for (const Epoch& epoch : epochs.epochs) {
      if (epoch.kind != Epoch::Kind::lock || epoch.closing == absent) continue;
      ask(epoch.opening, Rank{epoch.scope}, WaitKind::window_progress);
      ask(epoch.closing, Rank{epoch.scope}, WaitKind::window_progress);
      // MPI_Win_unlock_all waits for the targets of the epoch's transfers.
      for (Rank last; const Transfer& access : epochs.transfers_of(epoch)) {
        ask(access.position, access.target, WaitKind::window_progress_in_transfer);
        if (epoch.scope == absent && std::exchange(last, access.target) != access.target) {
          ask(epoch.closing, access.target, WaitKind::window_progress);
        }
      }
    }
  }
  mail.finish();
}

}  // namespace scout
