// Sends stream to the workers of their receivers, and are evaluated as they arrive.
#include "analyzer/match/receive_queues.hpp"
#include "analyzer/replay/mpi_replay.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

/// Goes back to the sender.
struct LateReceiver {
  Ref waiter;
  Ref cause;
  Ticks wait;
  Ticks lag;
  Ticks received;
  Position order;
  bool has_data;
};

class MessageMatcher {
 public:
  MessageMatcher(const Context& context, Share& share, Column<Candidate>& candidates)
      : context_(context),
        share_(share),
        candidates_(candidates),
        queues_(share),
        mail_(context.exchange, [this](const auto& record) { receive(record); }) {}

  void run() {
    for (TracedProcess& process : share_.processes) {
      if (process.mpi.blind_receives.empty()) queues_.open(process);
    }
    constexpr std::size_t side_by_side = 16;
    for (std::span<TracedProcess> rest = share_.processes; !rest.empty();) {
      const std::size_t count = std::min(side_by_side, rest.size());
      post_in_turns(std::exchange(rest, rest.subspan(count)).first(count));
    }
    mail_.finish();
    evaluate_held();
    mail_.finish();

    queues_.close();
    for (TracedProcess& process : share_.processes) process.mpi.links = {};
    sort_by(handshakes_, [](const Handshake& handshake) { return handshake.at.key(); });
    share_.handshakes = handshakes_.cut();
    if (has_recounted_) apply_recounts();
  }

 private:
  /// Neighbouring ranks move through the run side by side, so that their common receivers stay in the cache.
  void post_in_turns(std::span<TracedProcess> processes) {
    constexpr std::size_t sends_in_turn = 256;
    std::size_t turns = 1;
    for (TracedProcess& process : processes) {
      turns = std::max(turns, process.mpi.sends.size() / sends_in_turn);
      posted_sends_.extend(process.mpi.sends.size());
      process.posted_sends = posted_sends_.cut();
    }
    for (std::size_t turn = 0; turn < turns; ++turn) {
      for (TracedProcess& process : processes) {
        const std::size_t sends = process.mpi.sends.size();
        post_sends(process, sends * turn / turns, sends * (turn + 1) / turns);
      }
    }
    for (TracedProcess& process : processes) {
      process.mpi.sends = {};
      sort_by(process.posted_sends, [](const PostedSend& send) { return send.posting; });
    }
  }

  [[gnu::flatten]] void post_sends(TracedProcess& process, std::size_t begin, std::size_t end) {
    process.mpi.sends.consumed(begin);
    for (std::size_t i = begin; i < end; ++i) {
      const Send& send = process.mpi.sends[i];
      process.posted_sends[i].posting = absent;
      if (send.envelope.link == absent) continue;
      const Link link = process.mpi.links[send.envelope.link];
      const Thread& thread = process.thread_at(send.posting);
      const Ref at{thread.location, send.posting - thread.first_position};
      const std::uint32_t row = thread.row_at(at.position);
      const Call posting = thread.call_of(row);
      if (!link.peer.valid()) {
        share_.defects.note(DefectKind::unmatched_send, at.location, posting.enter + send.offset);
        continue;
      }
      const bool is_immediate = send.completion == send.posting;
      const Call completion = is_immediate ? posting : process.call_at(send.completion);
      const bool is_seen_to_complete = !is_immediate || posting.kind == RegionKind::blocking_send;
      process.posted_sends[i] = {send.posting, send.offset, link.peer};
      mail_.post(context_.owner(link.peer),
                 SendEntry{link.peer, process.rank, link.comm, send.envelope.tag, at, process.ref_at(send.completion),
                           posting.enter + send.offset, send.envelope.size, posting.enter, posting.leave,
                           completion.enter, completion.leave, static_cast<Position>(i), completion.kind,
                           is_seen_to_complete && thread.paths[thread.calls[row].path].is_synchronous_send});
    }
  }

  [[gnu::flatten]] void receive(const SendEntry& sent) {
    const TracedProcess& process = share_.process(sent.receiver);
    // Which sends the blind receives take is known only when all have come.
    process.mpi.blind_receives.empty() ? evaluate(process, sent, queues_.take(process, sent)) : held_.push_back(sent);
  }

  void receive(const LateReceiver& late) {
    candidates_.push_back({late.waiter, late.cause, late.wait, late.lag, late.order, late.received,
                           WaitKind::late_receiver, late.has_data});
  }

  void receive(const Handshake& handshake) { handshakes_.push_back(handshake); }

  void evaluate_held() {
    sort_by(held_,
            [](const SendEntry& sent) { return std::tuple(sent.receiver.index(), sent.sender.index(), sent.order); });
    std::span<SendEntry> rest = held_.rows();
    for (TracedProcess& process : share_.processes) {
      if (process.mpi.blind_receives.empty()) continue;
      const std::span<SendEntry> sends =
          take_while(rest, [&](const SendEntry& sent) { return sent.receiver == process.rank; });
      const std::vector<bool> is_taken = taken_by_blind_receives(process, sends);
      queues_.open(process);
      for (std::size_t i = 0; i < sends.size(); ++i) {
        evaluate(process, sends[i], is_taken[i] ? nullptr : queues_.take(process, sends[i]));
      }
    }
  }

  void evaluate(const TracedProcess& process, const SendEntry& sent, Receive* receive) {
    if (receive == nullptr) return share_.defects.note(DefectKind::unmatched_send, sent.posting.location, sent.time);
    const Ref completion = process.ref_at(receive->completion);
    const Call receiving = process.call_at(receive->completion);
    const Ticks time = receiving.enter + receive->offset;
    const Posted posted = receive->posted;
    if (posted.envelope.size != sent.size)
      recount(completion.location, receiving.path, posted.envelope.size, sent.size);
    if (sent.time > time)
      share_.note_violation(DefectKind::message_violation, completion.location, time, sent.time - time);
    const Call posting_send{sent.posting_enter, sent.posting_leave, {}};
    const Ticks waited = late_sender(receiving, posting_send);
    receive->origin = {sent.posting, time - sent.time, sent.size != 0 ? waited : -waited,
                       waited > 0 ? receiving.leave - posting_send.leave : 0};
    if (!process.mpi.probes.empty()) evaluate_probes(process, sent, posted.posting);

    const Ref posting = process.ref_at(posted.posting);
    const Call posting_call = posted.posting == receive->completion ? receiving : process.call_at(posted.posting);
    const Call sending{sent.completion_enter, sent.completion_leave, {}, sent.completion_kind};
    if (const Ticks wait = late_receiver(sending, posting_call); wait > 0 && context_.options.late_receiver) {
      mail_.reply(context_.owner(sent.sender),
                  LateReceiver{sent.completion, posting, wait, sending.leave - posting_call.leave, time - sending.enter,
                               sent.order, sent.size != 0});
    }
    if (sent.is_synchronous) {
      handshakes_.push_back({posting, sent.posting, false});
      mail_.reply(context_.owner(sent.sender), Handshake{sent.completion, sent.posting, true});
    }
  }

  [[gnu::noinline]] void evaluate_probes(const TracedProcess& process, const SendEntry& sent, Position posting) {
    for (const Probe& probe : rows_with(process.mpi.probes.rows(), posting, &Probe::receive_posting)) {
      const Call probing = process.call_at(probe.position);
      const Ticks wait = late_sender(probing, {sent.posting_enter, sent.posting_leave, {}});
      if (wait == 0) continue;
      candidates_.push_back({process.ref_at(probe.position), sent.posting, wait, probing.leave - sent.posting_leave,
                             sent.time - probing.enter, probing.duration(), WaitKind::late_sender, sent.size != 0});
    }
  }

  /// The replay counted a receive with its own length, but a message has the sender's.
  [[gnu::noinline]] void recount(LocationId location, PathId path, std::int64_t counted, std::int64_t size) {
    share_.tally.add(receive_count(counted), path, location, -1);
    share_.tally.add(receive_count(size), path, location, +1);
    share_.tally.add(Metric::bytes_rcvd, path, location, size - counted);
    has_recounted_ = true;
  }

  void apply_recounts() {
    share_.tally.flush(share_.values);
    for (const Metric metric : {Metric::syncs_recv, Metric::comms_recv, Metric::bytes_rcvd}) {
      merge_duplicates(share_.values[index(metric)]);
    }
  }

  const Context& context_;
  Share& share_;
  Column<Candidate>& candidates_;
  ReceiveQueues queues_;
  Column<PostedSend> posted_sends_;
  Column<SendEntry> held_;
  Column<Handshake> handshakes_;
  bool has_recounted_ = false;
  Mailbox<SendEntry, LateReceiver, Handshake> mail_;
};

}  // namespace

void match_messages(const Context& context, Share& share, Column<Candidate>& candidates) {
  MessageMatcher(context, share, candidates).run();
}

}  // namespace scout
