#include "generator/simulator.hpp"

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include "scout/error.hpp"

namespace scout::generator {
namespace {

constexpr Ticks epoch = 1'000'000'000'000;  // the clocks have run for a while when the program starts
constexpr Ticks overhead = 200;
constexpr std::uint64_t bytes_per_tick = 8;
constexpr std::uint64_t collective_bytes = 64;

}  // namespace

Ticks Simulator::Thread::corrected(Ticks time) const { return epoch + time + scaled(time, drift); }

OTF2_TimeStamp Simulator::Thread::stamp(Ticks time) const {
  const Ticks reading = corrected(time);
  return static_cast<OTF2_TimeStamp>(reading + offset + scaled(reading - epoch, skew));
}

Simulator::Simulator(const Recipe& recipe, DeviceForm form, Definitions& definitions)
    : recipe_(recipe), form_(form), definitions_(definitions), random_(recipe.seed) {
  definitions.ticks_per_second = 1'000'000 * microsecond;
  definitions.global_offset = epoch;
  if (recipe.cause) slow_function_ = function(recipe.cause->function);
  world_.members.resize(size());
  std::iota(world_.members.begin(), world_.members.end(), 0);

  // The clocks draw numbers of their own, so that a program is the same whatever its clocks do.
  Random clocks(~recipe.seed);
  Thread thread;
  for (const std::uint32_t rank : ranks()) {
    thread.rank = rank;
    thread.drift = recipe.drift * clocks.deviation();
    if (const double deviation = clocks.deviation();
        recipe.clock_offsets && rank > 0 && rank % Definitions::ranks_per_node == 0) {
      thread.skew = 1e-5 * deviation;
      thread.offset = scaled(epoch / 2, deviation);
    }
    threads_.insert(threads_.end(), recipe.threads, thread);
    if (recipe.threads > 1) teams_.push_back(definitions.team(rank, recipe.threads));
  }
  if (form != DeviceForm::none) add_devices();
}

Ticks Simulator::run(const Shape& shape) {
  random_ = Random(recipe_.seed);
  events_ = next_request_ = 0;
  for (Thread& thread : threads_) thread.now = thread.unlocked = 0;
  for (Thread& stream : streams_) stream.now = 0;
  std::ranges::fill(engines_, 0);

  const Function main = function("main");
  for (const std::uint32_t rank : ranks()) enter(rank, main);
  const Ticks start = synchronize(function("MPI_Init")).second;
  shape.run(*this);
  const Ticks end = synchronize(function("MPI_Finalize")).first;
  for (const std::uint32_t rank : ranks()) leave(rank, main);
  if (recipe_.cause && !is_cause_planted_) {
    throw Error("rank " + std::to_string(recipe_.cause->rank) + " never calls " + recipe_.cause->function,
                ExitStatus::usage);
  }
  return end - start;
}

void Simulator::record(const Shape& shape, Archive& archive, std::uint32_t first, std::uint32_t last) {
  std::vector<std::reference_wrapper<Thread>> written;
  for (std::uint32_t rank = first; rank < last; ++rank) {
    std::uint32_t index = 0;
    for (const std::span<Thread> some : {std::span(&threads_[master(rank)], recipe_.threads), streams_of(rank)}) {
      for (Thread& thread : some) {
        thread.stream = archive.open(Definitions::location_id(rank, index++));
        thread.stream->maps_ids = recipe_.id_mappings;
        written.emplace_back(thread);
      }
    }
  }
  run(shape);
  for (Thread& thread : written) {
    for (const Ticks time : {Ticks{0}, now(thread.rank)}) {
      const OTF2_TimeStamp stamp = thread.stamp(time);
      if (recipe_.clock_offsets)
        thread.stream->clock_offsets[stamp].offset = thread.corrected(time) - static_cast<Ticks>(stamp);
    }
    archive.close(*thread.stream);
    thread.stream.reset();
  }
}

OTF2_TimeStamp Simulator::end() const {
  Ticks end = 0;
  for (const Thread& thread : threads_) end = std::max(end, thread.corrected(thread.now));
  for (const Thread& stream : streams_) end = std::max(end, stream.corrected(stream.now));
  return static_cast<OTF2_TimeStamp>(end);
}

const Communicator& Simulator::communicator(const std::vector<std::uint32_t>& members) {
  const auto [entry, is_new] = communicators_.try_emplace(members);
  if (is_new) entry->second = {definitions_.communicator(members), members};
  return entry->second;
}

OTF2_CommRef Simulator::local(Thread& thread, OTF2_CommRef communicator) {
  return thread.stream ? thread.stream->communicator(communicator) : communicator;
}

void Simulator::emit_message(auto record, std::uint32_t rank, std::uint32_t peer, const Message& message,
                             auto... request) {
  Thread& thread = threads_[master(rank)];
  const OTF2_CommRef communicator = message.communicator ? message.communicator->id : world_.id;
  emit(thread, record, peer, local(thread, communicator), message.tag, message.bytes, request...);
}

void Simulator::emit_contribution(auto record, std::uint32_t rank, const Contribution& part, auto... request) {
  Thread& thread = threads_[master(rank)];
  emit(thread, record, part.operation, local(thread, part.communicator), part.root, part.sent, part.received,
       request...);
}

void Simulator::enter(Thread& thread, Function function) {
  emit(thread, OTF2_EvtWriter_Enter, thread.stream ? thread.stream->region(function) : function);
}

void Simulator::leave(Thread& thread, Function function) {
  emit(thread, OTF2_EvtWriter_Leave, thread.stream ? thread.stream->region(function) : function);
}

double Simulator::slowdown(std::uint32_t rank, Function function) {
  if (function != slow_function_ || rank != recipe_.cause->rank) return 1;
  is_cause_planted_ = true;
  return recipe_.cause->factor;
}

void Simulator::call(Thread& thread, Function function, Ticks cost) {
  const double factor = (1 + recipe_.noise * random_.deviation()) * slowdown(thread.rank, function);
  enter(thread, function);
  thread.now += scaled(cost, factor);
  leave(thread, function);
}

void Simulator::fork_and_join(std::uint32_t rank, const ParallelLoop& loop, auto run_body) {
  const std::span team(&threads_[master(rank)], recipe_.threads);
  const auto latest = [&] { return std::ranges::max_element(team, {}, &Thread::now)->now; };

  emit(team[0], OTF2_EvtWriter_ThreadFork, OTF2_PARADIGM_OPENMP, recipe_.threads);
  for (const Ticks fork = now(rank) + loop.wake_up; Thread & thread : team) {
    thread.now = fork + overhead + random_.below(overhead);
    emit(thread, OTF2_EvtWriter_ThreadTeamBegin, local(thread, teams_[rank]));
    enter(thread, loop.region);
    run_body(thread);
    enter(thread, loop.barrier);
  }
  for (const Ticks release = latest() + loop.wake_up; Thread & thread : team) {
    thread.now = release + random_.below(overhead);
    leave(thread, loop.barrier);
    leave(thread, loop.region);
    emit(thread, OTF2_EvtWriter_ThreadTeamEnd, local(thread, teams_[rank]));
  }
  team[0].now = latest();
  emit(team[0], OTF2_EvtWriter_ThreadJoin, OTF2_PARADIGM_OPENMP);
}

void Simulator::work(std::uint32_t rank, Function body, Ticks cost) {
  if (recipe_.threads == 1) return call(rank, body, cost);
  const ParallelLoop loop{function("!$omp parallel @program.c:10"), body,
                          function("!$omp implicit barrier @program.c:20")};
  fork_and_join(rank, loop, [&](Thread& thread) { call(thread, body, cost); });
}

void Simulator::everyone_works(const std::string& name, Ticks microseconds) {
  const Function body = function(name);
  for (const std::uint32_t rank : ranks()) work(rank, body, microseconds * microsecond);
}

void Simulator::parallel_loop(std::uint32_t rank, const ParallelLoop& loop, std::span<const Ticks> times) {
  auto time = times.begin();
  fork_and_join(rank, loop, [&](Thread& thread) {
    enter(thread, loop.body);
    thread.now += *time++;
    leave(thread, loop.body);
  });
}

void Simulator::block(std::uint32_t rank, Ticks time) {
  threads_[master(rank)].now = std::max(now(rank), time) + overhead + random_.below(overhead);
}

std::pair<Ticks, Ticks> Simulator::synchronize(Function function) {
  Ticks last = 0;
  for (const std::uint32_t rank : ranks()) {
    block(rank, 0);
    enter(rank, function);
    last = std::max(last, now(rank));
  }
  Ticks first = std::numeric_limits<Ticks>::max();
  for (const std::uint32_t rank : ranks()) {
    block(rank, last + latency_);
    leave(rank, function);
    first = std::min(first, now(rank));
  }
  return {last, first};
}

Message Simulator::post(Message message) {
  message.arrival = now(message.sender()) + latency_ + static_cast<Ticks>(message.bytes / bytes_per_tick);
  block(message.sender(), 0);
  return message;
}

Message Simulator::send(Message message) {
  enter(message.sender(), send_);
  emit_message(OTF2_EvtWriter_MpiSend, message.sender(), message.to, message);
  message = post(message);
  leave(message.sender(), send_);
  return message;
}

Request Simulator::isend(Message message) {
  enter(message.sender(), isend_);
  emit_message(OTF2_EvtWriter_MpiIsend, message.sender(), message.to, message, ++next_request_);
  message = post(message);
  leave(message.sender(), isend_);
  return {Request::Kind::send, next_request_, message};
}

void Simulator::rendezvous(Message message) {
  const Function ssend = function("MPI_Ssend");
  enter(message.sender(), ssend);
  emit_message(OTF2_EvtWriter_MpiSend, message.sender(), message.to, message);
  receive(post(message));
  block(message.sender(), now(message.receiver()));
  leave(message.sender(), ssend);
}

void Simulator::probe(const Message& message) {
  const Function probe = function("MPI_Probe");
  enter(message.receiver(), probe);
  block(message.receiver(), message.arrival);
  leave(message.receiver(), probe);
}

void Simulator::receive(const Message& message) {
  enter(message.receiver(), recv_);
  block(message.receiver(), message.arrival);
  emit_message(OTF2_EvtWriter_MpiRecv, message.receiver(), message.from, message);
  leave(message.receiver(), recv_);
}

Request Simulator::irecv(std::uint32_t rank) {
  enter(rank, irecv_);
  emit(threads_[master(rank)], OTF2_EvtWriter_MpiIrecvRequest, ++next_request_);
  block(rank, 0);
  leave(rank, irecv_);
  return {Request::Kind::receive, next_request_};
}

void Simulator::shift(std::uint32_t distance, std::uint64_t bytes) {
  const Function sendrecv = function("MPI_Sendrecv");
  std::vector<Message> messages(size());
  for (const std::uint32_t rank : ranks()) {
    const Message message{.from = rank, .to = (rank + distance) % size(), .tag = 99, .bytes = bytes};
    enter(rank, sendrecv);
    emit_message(OTF2_EvtWriter_MpiSend, rank, message.to, message);
    messages[rank] = post(message);
  }
  for (const Message& message : messages) {
    block(message.to, message.arrival);
    emit_message(OTF2_EvtWriter_MpiRecv, message.to, message.from, message);
    leave(message.to, sendrecv);
  }
}

void Simulator::wait(std::uint32_t rank, std::span<const Request> requests) {
  const Function wait = requests.size() == 1 ? wait_ : waitall_;
  enter(rank, wait);
  Ticks ready = 0;
  for (const Request& request : requests)
    ready = std::max({ready, request.message.arrival, request.contribution.ready});
  block(rank, ready);
  for (const Request& request : requests) {
    switch (request.kind) {
      case Request::Kind::send: emit(threads_[master(rank)], OTF2_EvtWriter_MpiIsendComplete, request.id); break;
      case Request::Kind::receive:
        emit_message(OTF2_EvtWriter_MpiIrecv, rank, request.message.from, request.message, request.id);
        break;
      case Request::Kind::collective:
        emit_contribution(OTF2_EvtWriter_NonBlockingCollectiveComplete, rank, request.contribution, request.id);
    }
  }
  leave(rank, wait);
}

void Simulator::test(std::uint32_t rank, const Request& request) {
  const Function test = function("MPI_Test");
  enter(rank, test);
  block(rank, 0);
  emit(threads_[master(rank)], OTF2_EvtWriter_MpiRequestTest, request.id);
  leave(rank, test);
}

void Simulator::poll(std::uint32_t rank, const Request& request) {
  while (now(rank) < request.message.arrival) test(rank, request);
  const Function test = function("MPI_Test");
  enter(rank, test);
  block(rank, 0);
  emit_message(OTF2_EvtWriter_MpiIrecv, rank, request.message.from, request.message, request.id);
  leave(rank, test);
}

std::vector<Contribution> Simulator::contributions(const std::string& call, const Communicator& communicator,
                                                   std::uint32_t root) {
  const Collective& kind = *find_collective(call);
  const bool is_scan = kind.operation == OTF2_COLLECTIVE_OP_SCAN || kind.operation == OTF2_COLLECTIVE_OP_EXSCAN;
  const std::uint64_t bytes = kind.carries_data() ? collective_bytes : 0;
  Ticks last = 0;
  for (const std::uint32_t rank : communicator.members) last = std::max(last, now(rank));

  std::vector<Contribution> parts;
  parts.reserve(communicator.members.size());
  Ticks last_so_far = 0;
  for (const std::uint32_t rank : communicator.members) {
    const bool is_root = parts.size() == root;
    last_so_far = std::max(last_so_far, now(rank));
    Contribution part{kind.operation, communicator.id, root, bytes, bytes, last};
    if (kind.role == OTF2_REGION_ROLE_COLL_ONE2ALL) {
      part.ready = now(communicator.members[root]);
      if (!is_root) part.sent = 0;
    } else if (kind.role == OTF2_REGION_ROLE_COLL_ALL2ONE) {
      if (!is_root) part = {kind.operation, communicator.id, root, bytes, 0, 0};
    } else {
      part.root = OTF2_COLLECTIVE_ROOT_NONE;
      if (is_scan) part.ready = last_so_far;
    }
    part.ready += latency_;
    parts.push_back(part);
  }
  return parts;
}

void Simulator::collective(const std::string& call, const Communicator& communicator, std::uint32_t root) {
  const Function region = function(call);
  for (const std::uint32_t rank : communicator.members) {
    enter(rank, region);
    emit(threads_[master(rank)], OTF2_EvtWriter_MpiCollectiveBegin);
  }
  for (auto rank = communicator.members.begin(); const Contribution& part : contributions(call, communicator, root)) {
    block(*rank, part.ready);
    emit_contribution(OTF2_EvtWriter_MpiCollectiveEnd, *rank, part);
    leave(*rank++, region);
  }
}

std::vector<Request> Simulator::icollective(const std::string& call, const Communicator& communicator,
                                            std::uint32_t root) {
  const Function region = function(call);
  const std::uint64_t id = ++next_request_;
  for (const std::uint32_t rank : communicator.members) {
    enter(rank, region);
    emit(threads_[master(rank)], OTF2_EvtWriter_NonBlockingCollectiveRequest, id);
    leave(rank, region);
  }
  std::vector<Request> requests;
  for (const Contribution& part : contributions(call, communicator, root)) {
    requests.push_back({Request::Kind::collective, id, {}, part});
  }
  return requests;
}

}  // namespace scout::generator
