#include "analyzer/comm/exchange.hpp"

#include <atomic>
#include <barrier>
#include <exception>
#include <new>
#include <thread>

#include "analyzer/comm/network.hpp"
#include "model/memory.hpp"
#include "model/numbers.hpp"

namespace scout {
namespace {

/// Ends a worker because another has failed.
struct Abandoned {
  bool is_agreed;  ///< whether all workers have learnt of it in a round
};

/// Ends every message. It also keeps a word readable at the last byte of the content.
struct Trailer {
  WorkerId from;
  WorkerId to;
};

Trailer trailer_of(const Bytes& buffer) { return unpacked<Trailer>(buffer.data() + buffer.size() - sizeof(Trailer)); }

std::span<const std::byte> content_of(const Bytes& buffer) { return {buffer.data(), buffer.size() - sizeof(Trailer)}; }

/// Small enough for the cache; and smaller with many workers, who might all write to one.
std::size_t round_size(std::uint32_t workers) {
  return std::clamp<std::size_t>((std::size_t{64} << 20) / workers, std::size_t{64} << 10, std::size_t{1} << 20);
}

}  // namespace

/// The workers of one process.
struct WorkerGroup {
  struct Buffers {
    std::vector<Bytes> outgoing;
    std::vector<Bytes> incoming;
    bool has_more = false;
    std::optional<Error> error;
  };

  WorkerGroup(Network& processes, unsigned threads) : network(processes), buffers(threads), rendezvous(threads) {}

  /// Between its two barriers, the leader alone touches the buffers.
  Network::Flags exchange(bool is_leader) {
    rendezvous.arrive_and_wait();
    if (is_leader) route();
    rendezvous.arrive_and_wait();
    return flags;
  }

  void route() {
    flags = {.has_failed = has_failed};
    std::vector<Network::Message> messages;
    const auto deliver = [&](Bytes& buffer) {
      buffers[trailer_of(buffer).to % buffers.size()].incoming.push_back(std::move(buffer));
    };
    for (Buffers& own : buffers) {
      flags.has_more |= own.has_more || !own.outgoing.empty();
      for (Bytes& buffer : own.outgoing) {
        const auto process = static_cast<std::uint32_t>(trailer_of(buffer).to / buffers.size());
        process == network.process() ? deliver(buffer) : messages.push_back({process, std::move(buffer)});
      }
      own.outgoing.clear();
    }
    flags = network.round(messages, flags);
    for (Network::Message& message : messages) deliver(message.bytes);
    passed = std::move(offered);
  }

  Network& network;
  std::vector<Buffers> buffers;
  std::barrier<> rendezvous;
  Network::Flags flags;
  std::atomic<bool> has_failed = false;
  std::shared_ptr<const void> offered;
  std::shared_ptr<const void> passed;
};

Exchange::Exchange(WorkerGroup& group, unsigned thread)
    : group_(group),
      self_(group.network.process() * group.buffers.size() + thread),
      size_(static_cast<std::uint32_t>(group.network.processes() * group.buffers.size())),
      threads_(static_cast<std::uint32_t>(group.buffers.size())),
      round_size_(round_size(size_)),
      outboxes_(size_) {}

std::uint32_t Exchange::processes_on_node() const { return group_.network.processes_on_node(); }

void Exchange::make_room(WorkerId to, std::size_t count) {
  Outbox& outbox = outboxes_[to];
  if (outbox.size == 0) {
    addressed_.push_back(to);
    if (!spare_.empty()) {
      outbox.bytes = std::move(spare_.back());
      spare_.pop_back();
    }
  }
  const std::size_t needed = outbox.size + count;
  if (needed > outbox.bytes.size()) outbox.bytes.resize(needed + std::min<std::size_t>(needed, 16 << 10));
}

bool Exchange::round(bool has_more, const Receiver& receive) {
  WorkerGroup::Buffers& own = group_.buffers[self_ % threads_];
  own.has_more = has_more;
  for (const WorkerId to : addressed_) {
    Outbox outbox = std::exchange(outboxes_[to], {});
    if (leader_of(to) != leader_of(self_)) traffic_.bytes += outbox.size;
    outbox.bytes.resize(outbox.size);
    pack(outbox.bytes, Trailer{self_, to});
    own.outgoing.push_back(std::move(outbox.bytes));
  }
  const std::size_t sent = addressed_.size();
  addressed_.clear();
  pending_ = 0;
  ++traffic_.rounds;

  const Network::Flags flags = group_.exchange(is_leader());
  if (flags.has_failed) throw Abandoned{true};
  std::ranges::sort(own.incoming, {}, [](const Bytes& buffer) { return trailer_of(buffer).from.index(); });
  for (Bytes& buffer : own.incoming) {
    receive(trailer_of(buffer).from, content_of(buffer));
    const bool is_worth_keeping = spare_.size() < std::min<std::size_t>(sent, 4) && buffer.size() < 2 * round_size_;
    if (is_worth_keeping) spare_.push_back(std::move(buffer));
  }
  own.incoming.clear();
  return flags.has_more;
}

void Exchange::barrier() {
  round(false, [](WorkerId, auto) {});
}

void Exchange::check() {
  if (group_.has_failed || (is_leader() && group_.network.has_failure_notice())) throw Abandoned{false};
}

void Exchange::abandon() {
  group_.has_failed = true;
  group_.exchange(is_leader());
}

std::shared_ptr<void> Exchange::share_pointer(std::shared_ptr<const void> object) {
  if (is_leader()) group_.offered = std::move(object);
  barrier();
  return std::const_pointer_cast<void>(group_.passed);
}

void Exchange::send_async(WorkerId leader, Bytes bytes) {
  traffic_.bytes += bytes.size();
  pack(bytes, Trailer{self_, leader});
  group_.network.send_async({leader / threads_, std::move(bytes)});
}

void Exchange::run_until_quiescent(const std::function<bool()>& work, const Receiver& receive) {
  barrier();
  // A leader that fails keeps receiving, so that the others come to rest and can be told.
  std::exception_ptr failure;
  for (bool is_over = !is_leader(); !is_over;) {
    bool is_busy = false;
    try {
      while (const auto message = group_.network.try_receive()) {
        if (!failure) receive(trailer_of(message->bytes).from, content_of(message->bytes));
      }
      is_busy = !failure && work();
    } catch (...) {
      failure = std::current_exception();
    }
    is_over = !is_busy && group_.network.is_quiescent();
  }
  if (failure) std::rethrow_exception(failure);
  barrier();
}

void run_workers(Network& network, unsigned threads, const std::function<void(Exchange&)>& work) {
  WorkerGroup group(network, network.agree_on_threads(threads));
  WideValues wide_values;
  const auto run = [&](unsigned thread) {
    const WideValues::Use use(wide_values);
    Exchange exchange(group, thread);
    std::optional<Error>& error = group.buffers[thread].error;
    try {
      exchange.check();
      work(exchange);
      return exchange.barrier();
    } catch (const Abandoned& abandoned) {
      if (abandoned.is_agreed) return;
    } catch (const Error& failure) {
      error = failure;
    } catch (const std::bad_alloc&) {
      error = out_of_memory();
    } catch (const std::exception& failure) {
      error = Error(failure.what());
    }
    exchange.abandon();
  };

  std::vector<std::jthread> others;
  for (unsigned thread = 1; thread < group.buffers.size(); ++thread) {
    try {
      others.emplace_back(run, thread);
    } catch (const std::system_error& failure) {
      group.buffers[thread].error = Error(std::string("cannot start a thread; try fewer --threads: ") + failure.what());
      group.has_failed = true;
      group.rendezvous.arrive_and_drop();
    }
  }
  run(0);
  others.clear();

  if (!group.flags.has_failed) return;
  const auto failed =
      std::ranges::find_if(group.buffers, [](const WorkerGroup::Buffers& own) { return own.error.has_value(); });
  throw network.agree_on_error(failed == group.buffers.end() ? std::nullopt : failed->error);
}

}  // namespace scout
