#include "analyzer/replay/mpi_replay.hpp"

#include "model/sort.hpp"
#include "patterns/collectives.hpp"
#include "patterns/waiting.hpp"

namespace scout {

using Event = UnpairedRequest::Event;

MpiReplay::MpiReplay(ReplayContext& context)
    : context_(context),
      stack_(context.stack),
      columns_(context.columns),
      has_other_threads_(context.definitions.system.processes[context.rank].location_count > 1) {}

CommId MpiReplay::communicator(std::uint32_t comm) {
  const auto [entry, is_new] = communicators_.try_emplace(comm);
  if (is_new) entry->second = value_or_none(context_.definitions.communicator_ids, context_.local.comms(comm));
  return entry->second;
}

std::uint32_t MpiReplay::add_link(const MessageFields& message) {
  const CommId comm = communicator(message.comm);
  columns_.links.push_back({comm, context_.definitions.resolve_peer(comm, context_.rank, message.peer)});
  links_.insert(message.comm, message.peer, next_row(columns_.links) - 1);
  return next_row(columns_.links) - 1;
}

void MpiReplay::describe(const MessageFields& message, Envelope& envelope) {
  const std::uint32_t link = links_.find(message.comm, message.peer);
  envelope.link = link != absent ? link : add_link(message);
  envelope.tag = message.tag;
  envelope.size = static_cast<std::int64_t>(message.size);
}

// Requests

void MpiReplay::start(Ticks now, std::uint64_t id, Type type, std::uint32_t row) {
  const auto [open, is_new] = requests_.find_or_add(id);
  if (!is_new) keep_unpaired(open->started, id, open->type, Event::start, open->row);
  *open = {context_.run_time(now), row, stack_.top().path, type};
}

void MpiReplay::keep_unpaired(Ticks time, std::uint64_t id, Type type, Event event, std::uint32_t row) {
  if (has_other_threads_) {
    columns_.unpaired_requests.push_back({time, id, row, type, event});
  } else if (event != Event::start) {
    context_.note(DefectKind::unknown_request, time);
  }
}

// A send that is never seen to complete ends with its last test. Only in a wait can that make a difference, so polling
// costs no rows.
void MpiReplay::test(Ticks now, std::uint64_t request) {
  const Request* found = requests_.find(request);
  if (found == nullptr) {
    if (!has_other_threads_ && !matched_requests_.contains(request)) context_.note(DefectKind::unknown_request, now);
    return;
  }
  if (found->type != Type::send) return;
  Send& row = columns_.sends[found->row];
  row.completion = is_wait(stack_.node(stack_.top().path).kind) ? stack_.mark() : row.posting;
}

void MpiReplay::cancel(Ticks now, std::uint64_t request) {
  const std::optional<Request> started = requests_.take(request);
  if (!started) return keep_unpaired(context_.run_time(now), request, Type::send, Event::cancellation, absent);
  if (started->type != Type::send) return;
  Send& row = columns_.sends[started->row];
  row.envelope.link = absent;
  stack_.uncount(row.posting, started->path, send_count(row.envelope.size), 1);
  stack_.uncount(row.posting, started->path, Metric::bytes_sent, static_cast<double>(row.envelope.size));
}

// Sends

void MpiReplay::send(Ticks now, const MessageFields& message) {
  const Position position = stack_.mark();
  Send& row = *columns_.sends.extend(1);
  row.posting = row.completion = position;
  row.offset = context_.offset(now);
  describe(message, row.envelope);
  const auto size = static_cast<std::int64_t>(message.size);
  stack_.count(stack_.top().path, send_count(size), 1);
  stack_.count(stack_.top().path, Metric::bytes_sent, static_cast<double>(size));
  if (stack_.node(stack_.top().path).kind != RegionKind::other) stack_.add_volume(message.size);  // it blocks
}

void MpiReplay::start_send(Ticks now, const MessageFields& message, std::uint64_t request) {
  start(now, request, Type::send, next_row(columns_.sends));
  send(now, message);
}

void MpiReplay::complete_send(Ticks now, std::uint64_t request) {
  const std::optional<Request> started = requests_.take(request);
  if (!started) return keep_unpaired(context_.run_time(now), request, Type::send, Event::completion, stack_.mark());
  if (started->type != Type::send) return context_.note(DefectKind::unknown_request, now);
  Send& row = columns_.sends[started->row];
  row.completion = stack_.mark();
  stack_.add_volume(static_cast<std::uint64_t>(row.envelope.size));
}

// Receives

void MpiReplay::post_receive() {
  const Position position = stack_.mark();
  Receive& row = *columns_.receives.extend(1);
  row.completion = row.posted.posting = position;
  row.posted.envelope.link = absent;
  for (const Position probe : unnamed_probes_) columns_.probes.push_back({probe, position});
  unnamed_probes_.clear();
}

void MpiReplay::count_receive(std::int64_t size) {
  stack_.count(stack_.top().path, receive_count(size), 1);
  stack_.count(stack_.top().path, Metric::bytes_rcvd, static_cast<double>(size));
}

void MpiReplay::fill_receive(Ticks now, Receive& row, const MessageFields& message) {
  row.offset = context_.offset(now);
  describe(message, row.posted.envelope);
  count_receive(static_cast<std::int64_t>(message.size));
  stack_.add_volume(message.size);
  if (!named_probes_.empty()) [[unlikely]]
    attach_named_probes(row.posted);
}

void MpiReplay::receive(Ticks now, const MessageFields& message) {
  post_receive();
  fill_receive(now, columns_.receives.back(), message);
}

void MpiReplay::start_receive(Ticks now, std::uint64_t request) {
  start(now, request, Type::receive, next_row(columns_.receives));
  post_receive();
}

void MpiReplay::complete_receive(Ticks now, const MessageFields& message, std::uint64_t request) {
  const std::optional<Request> started = requests_.take(request);
  if (!started || started->type != Type::receive) {
    keep_unpaired(context_.run_time(now), request, Type::receive, Event::completion, next_row(columns_.receives));
    return receive(now, message);
  }
  Receive& row = columns_.receives[started->row];
  row.completion = stack_.mark();
  fill_receive(now, row, message);
}

// Probes that have records

// A probe that matches a message takes it from its channel. It stands for the receive until that is seen, which may
// be never if another thread makes it.
void MpiReplay::probe(Ticks now, const MessageFields& found, std::uint64_t message) {
  stack_.top().note = absent;
  if (message == OTF2_UNDEFINED_UINT64) {
    Envelope envelope{};
    describe(found, envelope);
    const bool can_wait = stack_.node(stack_.top().path).kind == RegionKind::probe;
    if (can_wait) named_probes_.emplace(std::pair(envelope.link, envelope.tag), stack_.mark());
  } else {
    matched_messages_[message] = {now, next_row(columns_.receives), stack_.top().path, Type::receive};
    receive(now, found);
  }
}

void MpiReplay::attach_named_probes(const Posted& receive) {
  auto [probe, end] = named_probes_.equal_range({receive.envelope.link, receive.envelope.tag});
  for (; probe != end && probe->second < receive.posting; probe = named_probes_.erase(probe)) {
    columns_.probes.push_back({probe->second, receive.posting});
  }
}

std::optional<MpiReplay::Request> MpiReplay::take_matched(Ticks now, Matched& matched, std::uint64_t id) {
  stack_.top().note = absent;
  const auto found = matched.find(id);
  if (found == matched.end()) {
    if (!has_other_threads_) context_.note(DefectKind::unknown_request, now);
    return std::nullopt;
  }
  const Request probed = found->second;
  matched.erase(found);
  return probed;
}

void MpiReplay::complete_matched(Ticks now, const std::optional<Request>& probed, std::uint64_t size) {
  if (!probed) return;
  Receive& row = columns_.receives[probed->row];
  if (stack_.node(probed->path).kind == RegionKind::probe) columns_.probes.push_back({row.completion, row.completion});
  row.completion = stack_.mark();
  row.offset = context_.offset(now);
  row.posted.envelope.size = static_cast<std::int64_t>(size);
  stack_.add_volume(size);
  stack_.uncount(row.posted.posting, probed->path, receive_count(0), 1);
  count_receive(static_cast<std::int64_t>(size));
}

void MpiReplay::receive_matched(Ticks now, std::uint64_t message, std::uint64_t size) {
  complete_matched(now, take_matched(now, matched_messages_, message), size);
}

void MpiReplay::start_matched_receive(Ticks now, std::uint64_t message, std::uint64_t request) {
  if (const auto probed = take_matched(now, matched_messages_, message)) matched_requests_[request] = *probed;
}

void MpiReplay::complete_matched_receive(Ticks now, std::uint64_t request, std::uint64_t size) {
  complete_matched(now, take_matched(now, matched_requests_, request), size);
}

// Collectives

void MpiReplay::begin_collective(Ticks now) {
  const CallStack::Frame& call = stack_.top();
  const Position position = stack_.mark();
  begins_.emplace_back() = {position, now, call.enter, call.path};
}

Collective& MpiReplay::post_collective(bool has_begin_record) {
  const CallStack::Frame& call = stack_.top();
  Collective& row = *columns_.collectives.extend(1);
  row.operands = {absent, absent};
  row.sequence = Sequence::none;
  if (has_begin_record && !begins_.empty() && begins_.back().call_enter == call.enter &&
      begins_.back().call_path == call.path) {
    row.posting = begins_.back().position;
    row.begin_offset = begins_.back().time - call.enter;
    begins_.pop_back();
  } else {
    row.posting = stack_.mark();
  }
  row.completion = row.posting;
  return row;
}

void MpiReplay::fill_collective(Ticks now, Collective& row, const CollectiveFields& fields, bool is_blocking) {
  row.completion = stack_.mark();
  row.end_offset = context_.offset(now);
  row.operands = {communicator(fields.comm), fields.root};
  row.operation = fields.operation;
  stack_.add_volume(fields.sent + fields.received);
  row.sends = fields.sent > 0;
  row.receives = fields.received > 0;
  if (is_handle_operation(fields.operation)) {
    if (setup_depth_ > 0) return;
    row.sequence = is_blocking ? Sequence::blocking_handle : Sequence::nonblocking_handle;
  } else {
    row.sequence = is_blocking ? Sequence::blocking : Sequence::nonblocking;
    const LocalPath path = stack_.top().path;
    const Metric with_input = row.sends ? Metric::comms_cxch : Metric::comms_cdst;
    const Metric without_input = row.sends ? Metric::comms_csrc : Metric::syncs_coll;
    stack_.count(path, row.receives ? with_input : without_input, 1);
    stack_.count(path, Metric::bytes_cout, static_cast<double>(fields.sent));
    stack_.count(path, Metric::bytes_cin, static_cast<double>(fields.received));
  }
  if (row.operands.scope == absent) {
    row.sequence = Sequence::none;
    context_.note(DefectKind::undefined_reference, now);
  }
}

void MpiReplay::end_collective(Ticks now, const CollectiveFields& fields) {
  fill_collective(now, post_collective(true), fields, true);
}

void MpiReplay::start_collective(Ticks now, std::uint64_t request) {
  start(now, request, Type::collective, next_row(columns_.collectives));
  post_collective(false);
}

void MpiReplay::complete_collective(Ticks now, const CollectiveFields& fields, std::uint64_t request) {
  const std::optional<Request> started = requests_.take(request);
  const bool is_known = started && started->type == Type::collective;
  if (!is_known)
    keep_unpaired(context_.run_time(now), request, Type::collective, Event::completion, next_row(columns_.collectives));
  fill_collective(now, is_known ? columns_.collectives[started->row] : post_collective(false), fields, false);
}

// Calls without records. A record of a probe or a matched receive sets the note of its call to `absent`.

void MpiReplay::use_file(std::uint32_t handle, std::uint64_t bytes) {
  if (stack_.node(stack_.enclosing_path()).kind != RegionKind::file_collective) return;
  const CommId comm = value_or_none(context_.definitions.files, context_.local.files(handle));
  if (!comm.valid()) return;
  stack_.top().note = comm;
  file_bytes_ = bytes == OTF2_UNDEFINED_UINT64 ? 0 : bytes;
}

void MpiReplay::entered(RegionKind kind) {
  CallStack::Frame& call = stack_.top();
  if (kind == RegionKind::file_collective) call.note = absent;
  if (kind == RegionKind::matched_receive) call.note = next_row(columns_.receives);
  if (kind != RegionKind::init && kind != RegionKind::finalize) return;
  call.note = stack_.mark();
  ++setup_depth_;
}

void MpiReplay::leaving(Ticks now, RegionKind kind) {
  const std::uint32_t note = stack_.top().note;
  if (kind == RegionKind::probe && note != absent) {
    add_probe(stack_.mark());
  } else if (kind == RegionKind::file_collective && note != absent) {
    Collective& row = post_collective(false);
    row.end_offset = context_.offset(now);
    row.operands.scope = note;
    row.sequence = Sequence::file;
    stack_.add_volume(file_bytes_);
  } else if (kind == RegionKind::matched_receive && note == columns_.receives.size()) {
    columns_.blind_receives.push_back(stack_.mark());
    unnamed_probes_.clear();
  } else if (kind == RegionKind::init || kind == RegionKind::finalize) {
    --setup_depth_;
    if (std::exchange(kind == RegionKind::init ? has_init_ : has_finalize_, true)) return;
    const Sequence sequence = kind == RegionKind::init ? Sequence::init : Sequence::finalize;
    columns_.collectives.push_back(
        {note, stack_.mark(), 0, context_.offset(now), {Operands{0, absent}}, sequence, 0, false, false, {}});
  }
}

void MpiReplay::finish(Replayed& out) {
  requests_.for_each([&](std::uint64_t id, const Request& request) {
    keep_unpaired(request.started, id, request.type, Event::start, request.row);
  });
  sort_by(columns_.probes, [](const Probe& probe) { return std::pair(probe.receive_posting, probe.position); });
  out.unpaired_requests = columns_.unpaired_requests.cut();
  out.mpi = {columns_.links.cut(),         columns_.sends.cut(),  columns_.receives.cut(),
             columns_.collectives.cut(),   columns_.probes.cut(), columns_.blind_receives.cut(),
             columns_.window_records.cut()};
}

}  // namespace scout
