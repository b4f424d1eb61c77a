// Sends stream to the workers of their receivers, where the rules for messages are applied as they arrive.
#include "analyzer/match/receive_queues.hpp"
#include "analyzer/replay/mpi_replay.hpp"
#include "model/sort.hpp"
#include "patterns/hidden.hpp"

namespace scout {
namespace {

/// A `Candidate` on its way to the worker of its waiter.
struct CandidateEntry {
  Ref waiter;
  Ref cause;
  Ticks wait;
  Ticks lag;
  Ticks received;
  Position order;
  WaitKind kind;
  bool has_data;
};

MessageCall call_at(const TracedProcess& process, Position position) {
  return {process.call_at(position), process.ref_at(position), process.rank};
}

/// A function, because braces inside those of a `Message` make GCC clear all of it first.
MessageCall senders_call(Ticks enter, Ticks leave, RegionKind kind, Ref record, Rank rank) {
  return {{enter, leave, PathId(), kind}, record, rank};
}

/// Goes to the worker of a partner that has posted its side of a message without blocking.
struct ProgressQuery {
  ProgressWait waiting;
  Ref waiter;
  Ref posting;
  Position completion;
  WaitKind kind;
};

struct ActiveRule : Pattern::MessageRule {
  WaitKind kind;
};

/// Late senders are most of all waits, so each is kept in its receive. The other rules make candidates.
std::vector<ActiveRule> other_rules(PatternMask mask) {
  std::vector<ActiveRule> rules;
  for (const Pattern& pattern : waiting_patterns()) {
    if (pattern.id == WaitKind::late_sender || !mask.finds(pattern.id)) continue;
    for (const Pattern::MessageRule& rule : pattern.rules) {
      if (rule.waiting_time != nullptr) rules.push_back({rule, pattern.id});
    }
  }
  return rules;
}

class MessageMatcher {
 public:
  explicit MessageMatcher(Matching& matching)
      : matching_(matching), mail_(context_.exchange, [this](const auto& record) { receive(record); }) {}

  void run() {
    dependencies_.sends = context_.by_rank<Slice<PostedSend>>();
    for (const TracedProcess& process : processes_) {
      if (mpi_[process.rank].blind_receives.empty()) queues_.open(process.rank, mpi_[process.rank]);
    }
    constexpr std::size_t side_by_side = 16;
    for (std::span<const TracedProcess> rest = processes_.items; !rest.empty();)
      post_in_turns(take_first(rest, side_by_side));
    mail_.finish();
    match_held();
    mail_.finish();

    queues_.close(matching_);
    for (MpiRecords& mpi : mpi_) mpi.links = {};
    sort_by(handshakes_, [](const Handshake& handshake) { return handshake.at.key(); });
    dependencies_.handshakes = handshakes_.cut();
    if (has_recounted_) apply_recounts();
  }

 private:
  /// Neighbouring ranks move through the run side by side, so that their common receivers stay in the cache.
  void post_in_turns(std::span<const TracedProcess> processes) {
    constexpr std::size_t sends_in_turn = 32;
    std::size_t turns = 1;
    for (const TracedProcess& process : processes) {
      turns = std::max(turns, mpi_[process.rank].sends.size() / sends_in_turn);
      posted_sends_.extend(mpi_[process.rank].sends.size());
      dependencies_.sends[process.rank] = posted_sends_.cut();
    }
    for (std::size_t turn = 0; turn < turns; ++turn) {
      for (const TracedProcess& process : processes) {
        const std::size_t sends = mpi_[process.rank].sends.size();
        post_sends(process, sends * turn / turns, sends * (turn + 1) / turns);
      }
    }
    for (const TracedProcess& process : processes) {
      mpi_[process.rank].sends = {};
      sort_by(dependencies_.sends[process.rank], [](const PostedSend& send) { return send.posting; });
    }
  }

  [[gnu::flatten]] void post_sends(const TracedProcess& process, std::size_t begin, std::size_t end) {
    MpiRecords& mpi = mpi_[process.rank];
    const Slice<PostedSend>& posted = dependencies_.sends[process.rank];
    mpi.sends.consumed(begin);
    for (std::size_t i = begin; i < end; ++i) {
      const Send& send = mpi.sends[i];
      posted[i].posting = absent;
      if (send.envelope.link == absent) continue;
      const Link link = mpi.links[send.envelope.link];
      const Thread& thread = process.thread_at(send.posting);
      const Ref at{thread.location, send.posting - thread.first_position};
      const std::uint32_t row = thread.row_at(at.position);
      const Call posting = thread.call_of(row);
      if (!link.peer.valid()) {
        report_.defects.note(DefectKind::unmatched_send, at.location, posting.enter + send.offset);
        continue;
      }
      const bool is_immediate = send.completion == send.posting;
      const Call completion = is_immediate ? posting : process.call_at(send.completion);
      const bool is_seen_to_complete = !is_immediate || posting.kind == RegionKind::blocking_send;
      posted[i] = {send.posting, send.offset, link.peer};
      mail_.post(context_.owner(link.peer),
                 SendEntry{link.peer, process.rank, link.comm, send.envelope.tag, at, process.ref_at(send.completion),
                           posting.enter + send.offset, send.envelope.size, posting.enter, posting.leave,
                           completion.enter, completion.leave, static_cast<Position>(i), posting.kind, completion.kind,
                           is_seen_to_complete && thread.paths[thread.calls[row].path].is_synchronous_send});
    }
  }

  // The sends of many partners land all over their receivers' tables. Each loop here starts the loads for the next, so
  // that they are under way side by side.
  [[gnu::flatten]] void receive(std::span<const SendEntry> sends) {
    std::array<std::uint32_t, SendEntry::batch_size> queues;
    std::array<Receive*, SendEntry::batch_size> receives;
    for (std::size_t i = 0; i < sends.size(); ++i) queues[i] = queues_.queue_of(mpi_[sends[i].receiver], sends[i]);
    for (std::size_t i = 0; i < sends.size(); ++i)
      receives[i] = queues_.take(mpi_[sends[i].receiver], queues[i], sends[i].tag);
    for (std::size_t i = 0; i < sends.size(); ++i) {
      if (receives[i] == nullptr) continue;
      const TracedProcess& process = processes_[sends[i].receiver];
      process.prefetch_call_at(receives[i]->completion);
      process.prefetch_call_at(receives[i]->posted.posting);
    }
    for (std::size_t i = 0; i < sends.size(); ++i) {
      // Which sends the blind receives take is known only when all have come.
      mpi_[sends[i].receiver].blind_receives.empty() ? join(sends[i], receives[i]) : held_.push_back(sends[i]);
    }
  }

  void receive(const CandidateEntry& entry) {
    if (describe(entry.kind).is_hidden()) {
      return matching_.matches.settled.push_back({entry.waiter, entry.cause, entry.wait, entry.lag, 0, entry.kind});
    }
    matching_.candidates.push_back({.waiter = entry.waiter,
                                    .cause = entry.cause,
                                    .wait = entry.wait,
                                    .lag = entry.lag,
                                    .sent = entry.order,
                                    .received = entry.received,
                                    .kind = entry.kind,
                                    .has_data = entry.has_data});
  }

  void receive(const Handshake& handshake) { handshakes_.push_back(handshake); }

  void match_held() {
    sort_by(held_, [](const SendEntry& s) { return std::tuple(s.receiver.index(), s.sender.index(), s.order); });
    std::span<SendEntry> rest = held_.rows();
    for (const TracedProcess& process : processes_) {
      const MpiRecords& mpi = mpi_[process.rank];
      if (mpi.blind_receives.empty()) continue;
      const auto sends = take_while(rest, [&](const SendEntry& sent) { return sent.receiver == process.rank; });
      const std::vector<bool> is_taken = taken_by_blind_receives(process, mpi, sends);
      queues_.open(process.rank, mpi);
      for (std::size_t i = 0; i < sends.size(); ++i)
        join(sends[i], is_taken[i] ? nullptr : queues_.take(mpi, queues_.queue_of(mpi, sends[i]), sends[i].tag));
    }
  }

  void join(const SendEntry& sent, Receive* receive) {
    if (receive == nullptr) return report_.defects.note(DefectKind::unmatched_send, sent.posting.location, sent.time);
    const TracedProcess& process = processes_[sent.receiver];
    const Posted posted = receive->posted;
    const MessageCall receiving = call_at(process, receive->completion);
    const Message message{
        senders_call(sent.posting_enter, sent.posting_leave, sent.posting_kind, sent.posting, sent.sender),
        senders_call(sent.completion_enter, sent.completion_leave, sent.completion_kind, sent.completion, sent.sender),
        posted.posting == receive->completion ? receiving : call_at(process, posted.posting), receiving, sent.size};
    const Ticks time = receiving.enter + receive->offset;
    if (posted.envelope.size != sent.size && process.is_in_focus(receive->completion))
      recount(receiving, posted.envelope.size, sent.size);
    if (sent.time > time) {
      report_.defects.note(DefectKind::message_violation, receiving.record.location, time);
      matching_.matches.overview.add_violation(sent.time - time);
    }

    const Ticks waited = late_sender(message);
    receive->matched = {.send = sent.posting,
                        .flight = time - sent.time,
                        .wait = sent.size != 0 ? waited : -waited,  // the sign marks an empty message
                        .lag = waited > 0 ? receiving.leave - sent.posting_leave : 0};
    if (!mpi_[sent.receiver].probes.empty()) add_probe_waits(message, sent.time, posted.posting);
    for (const ActiveRule& rule : other_rules_) {
      const Ticks wait = rule.waiting_time(is_focused_ ? past_the_focus(message) : message);
      if (wait <= 0) continue;
      const MessageCall& waiter = message.*rule.waiter;
      const MessageCall& cause = message.*rule.cause;
      mail_.reply(context_.owner(waiter.rank),
                  CandidateEntry{waiter.record, cause.record, wait, waiter.leave - cause.leave, time - waiter.enter,
                                 sent.order, rule.kind, sent.size != 0});
    }
    if (finds_progress_) {
      const Ticks transfer = longest_transfer(sent.size, context_.definitions.ticks_per_second);
      ask_for_progress(receiving, message.send_posting, message.send_completion, transfer);
      if (sent.completion_kind != RegionKind::other)
        ask_for_progress(message.send_completion, message.receive_posting, receiving, transfer);
    }
    if (sent.is_synchronous) {
      handshakes_.push_back({message.receive_posting.record, sent.posting, false});
      mail_.reply(context_.owner(sent.sender), Handshake{sent.completion, sent.posting, true});
    }
  }

  /// A call that the focus cuts short outlasts whatever arrives later, though the two then have the same time.
  [[nodiscard]] Ticks past_the_focus(Ticks leave) const {
    return is_focused_ && matching_.trace.focus.is_edge(leave) ? leave + 1 : leave;
  }
  [[gnu::noinline]] const Message& past_the_focus(const Message& message) {
    prolonged_ = message;
    for (MessageCall* call : {&prolonged_.send_completion, &prolonged_.receive_completion})
      call->leave = past_the_focus(call->leave);
    return prolonged_;
  }

  void ask_for_progress(const MessageCall& waiter, const MessageCall& posting, const MessageCall& completion,
                        Ticks transfer) {
    const ProgressWait waiting{waiter.enter, past_the_focus(waiter.leave), transfer};
    if (!waiting.is_held_up(posting.leave, completion.enter) || posting.record.location != completion.record.location)
      return;
    const ProgressQuery query{waiting, waiter.record, posting.record, completion.record.position,
                              is_poll(waiter.kind) ? WaitKind::polling : WaitKind::progress};
    processes_.holds(posting.rank) ? receive(query) : mail_.reply(context_.owner(posting.rank), query);
  }

  [[gnu::noinline]] void receive(const ProgressQuery& query) {
    const Thread& partner = matching_.trace.threads[query.posting.location];
    const auto position = awaited_return(query.waiting, partner, query.posting.position, query.completion);
    if (!position) return;
    const Call entry = partner.call_at(*position);
    mail_.reply(context_.owner(query.waiter.location), CandidateEntry{query.waiter,
                                                                      {partner.location, *position},
                                                                      entry.enter - query.waiting.enter,
                                                                      query.waiting.leave - entry.leave,
                                                                      0,
                                                                      0,
                                                                      query.kind,
                                                                      false});
  }

  /// A probe for a message waits for a late sender as its receive would.
  [[gnu::noinline]] void add_probe_waits(Message message, Ticks sent, Position posting) {
    const TracedProcess& process = processes_[message.receive_posting.rank];
    for (const Probe& probe : rows_with(mpi_[process.rank].probes.rows(), posting, &Probe::receive_posting)) {
      const MessageCall& probing = message.receive_completion = call_at(process, probe.position);
      if (const Ticks polled = polling_for_send(past_the_focus(message)); polled > 0) {
        matching_.matches.settled.push_back({probing.record, message.send_posting.record, polled,
                                             probing.leave - message.send_posting.leave, 0, WaitKind::polling});
      }
      const Ticks wait = late_sender(message);
      if (wait == 0) continue;
      matching_.candidates.push_back({probing.record, message.send_posting.record, wait,
                                      probing.leave - message.send_posting.leave, sent - probing.enter,
                                      probing.duration(), WaitKind::late_sender, message.size != 0});
    }
  }

  /// The replay counted a receive with its own length, but a message has the sender's.
  [[gnu::noinline]] void recount(const MessageCall& receiving, std::int64_t counted, std::int64_t size) {
    report_.add(receive_count(counted), receiving.path, receiving.record.location, -1);
    report_.add(receive_count(size), receiving.path, receiving.record.location, +1);
    report_.add(Metric::bytes_rcvd, receiving.path, receiving.record.location, size - counted);
    has_recounted_ = true;
  }

  void apply_recounts() {
    report_.flush();
    for (const Metric metric : {Metric::syncs_recv, Metric::comms_recv, Metric::bytes_rcvd}) {
      merge_duplicates(report_.values[index(metric)]);
    }
  }

  Matching& matching_;
  const Context& context_ = matching_.context;
  const ByRank<TracedProcess>& processes_ = matching_.trace.processes;
  ByRank<MpiRecords>& mpi_ = matching_.mpi;
  LocalReport& report_ = matching_.report;
  Dependencies& dependencies_ = matching_.matches.dependencies;
  std::vector<ActiveRule> other_rules_ = other_rules(context_.mask());
  bool finds_progress_ = context_.mask().finds(WaitKind::progress);
  bool is_focused_ = !matching_.trace.focus.is_whole();
  Message prolonged_{};
  ReceiveQueues queues_;
  Column<PostedSend> posted_sends_;
  Column<SendEntry> held_;
  Column<Handshake> handshakes_;
  bool has_recounted_ = false;
  Mailbox<SendEntry, CandidateEntry, ProgressQuery, Handshake> mail_;
};

}  // namespace

void match_messages(Matching& matching) { MessageMatcher(matching).run(); }

}  // namespace scout
