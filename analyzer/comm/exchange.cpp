#include "analyzer/comm/exchange.hpp"

#include <atomic>
#include <barrier>
#include <ctime>
#include <exception>
#include <new>
#include <thread>

#include "analyzer/comm/inboxes.hpp"
#include "analyzer/comm/network.hpp"
#include "analyzer/comm/spin.hpp"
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

double cpu_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

/// The workers of one process.
struct WorkerGroup {
  struct Buffers {
    std::vector<Bytes> outgoing;
    std::vector<Bytes> incoming;
    bool has_more = false;
    std::optional<Error> error;
  };

  WorkerGroup(Network& processes, unsigned threads)
      : network(processes), buffers(threads), rendezvous(threads), inboxes(threads) {}

  /// Between its two barriers, the leader alone touches the buffers.
  Network::Flags exchange(bool is_leader) {
    meet();
    if (is_leader) route();
    meet();
    return flags;
  }

  void meet() {
    auto token = rendezvous.arrive();
    const std::size_t all = (arrivals++ / buffers.size() + 1) * buffers.size();
    spin_briefly_until([&] { return arrivals >= all; });
    rendezvous.wait(std::move(token));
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
  std::atomic<std::size_t> arrivals = 0;
  Inboxes inboxes;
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

void Exchange::seal(std::vector<Bytes>& messages) {
  for (const WorkerId to : addressed_) {
    Outbox outbox = std::exchange(outboxes_[to], {});
    if (leader_of(to) != leader_of(self_)) traffic_.bytes += outbox.size;
    outbox.bytes.resize(outbox.size);
    pack(outbox.bytes, Trailer{self_, to});
    messages.push_back(std::move(outbox.bytes));
  }
  addressed_.clear();
  pending_ = 0;
}

void Exchange::deliver(Bytes& message, const Receiver& receive) {
  constexpr std::size_t most_spare = 4;
  receive(trailer_of(message).from, content_of(message));
  if (spare_.size() < most_spare && message.size() < 2 * round_size_) spare_.push_back(std::move(message));
}

bool Exchange::round(bool has_more, const Receiver& receive) {
  WorkerGroup::Buffers& own = group_.buffers[self_ % threads_];
  own.has_more = has_more;
  if (addressed_.empty()) spare_.clear();
  seal(own.outgoing);
  ++traffic_.rounds;

  traffic_.waiting -= cpu_seconds();
  const Network::Flags flags = group_.exchange(is_leader());
  traffic_.waiting += cpu_seconds();
  if (flags.has_failed) throw Abandoned{true};
  std::ranges::sort(own.incoming, {}, [](const Bytes& buffer) { return trailer_of(buffer).from.index(); });
  for (Bytes& buffer : own.incoming) deliver(buffer, receive);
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

// Only a leader may call MPI, so what leaves its process goes through its inbox.
void Exchange::run_until_quiescent(const std::function<bool()>& work, const Receiver& receive) {
  Inboxes& inboxes = group_.inboxes;
  Network& network = group_.network;
  const auto is_near = [&](const Bytes& message) { return leader_of(trailer_of(message).to) == leader_of(self_); };
  const auto put = [&](Bytes& message) {
    const std::size_t thread = is_near(message) ? trailer_of(message).to % threads_ : 0;
    inboxes.put(thread, std::move(message));
  };
  // A worker that fails goes on taking messages, so that the others come to rest and can be told.
  std::exception_ptr failure;
  const auto attempt = [&](auto step) {
    try {
      step();
    } catch (...) {
      failure = std::current_exception();
    }
  };

  barrier();
  if (is_leader()) inboxes.open();
  barrier();
  traffic_.waiting -= cpu_seconds();
  for (bool is_busy = true; !inboxes.is_closed();) {
    attempt([&] {
      while (auto message = is_leader() ? network.try_receive() : std::nullopt) put(message->bytes);
    });
    std::vector<Bytes> messages = inboxes.take(self_ % threads_);
    const std::int64_t done = std::ssize(messages) + (std::exchange(is_busy, false) ? 1 : 0);
    if (done > 0) {
      traffic_.waiting += cpu_seconds();
      attempt([&] {
        for (Bytes& message : messages) {
          const std::uint32_t process = trailer_of(message).to / threads_;
          if (!failure)
            is_near(message) ? deliver(message, receive) : network.send_async({process, std::move(message)});
        }
        is_busy = !failure && work();
        seal(messages = {});
        std::ranges::for_each(messages, put);
      });
      inboxes.add_work((is_busy ? 1 : 0) - done);
      traffic_.waiting -= cpu_seconds();
    }

    if (is_busy) continue;
    if (is_leader() && inboxes.is_quiet()) {
      if (network.is_quiescent()) inboxes.close();
    } else {
      is_leader() && processes() > 1 ? std::this_thread::yield() : inboxes.wait(self_ % threads_);
    }
  }
  traffic_.waiting += cpu_seconds();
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
