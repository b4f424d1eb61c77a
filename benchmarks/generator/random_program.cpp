#include "generator/random_program.hpp"

#include <algorithm>
#include <array>

namespace scout::generator {
namespace {

constexpr std::array blocking_collectives{"MPI_Barrier", "MPI_Bcast",     "MPI_Scatter",  "MPI_Reduce",
                                          "MPI_Gather",  "MPI_Allreduce", "MPI_Alltoall", "MPI_Alltoallv",
                                          "MPI_Scan",    "MPI_Exscan",    "MPI_Comm_dup"};
constexpr std::array nonblocking_collectives{"MPI_Ibarrier", "MPI_Ibcast", "MPI_Ireduce", "MPI_Iallreduce",
                                             "MPI_Iscan"};

/// Each step posts both ends of its messages, so the k-th send of a channel is always meant for its k-th receive.
class RandomProgram {
 public:
  explicit RandomProgram(Simulator& simulator) : simulator_(simulator), random_(simulator.random()) {
    communicators_.push_back(&simulator.world());
    for (int i = 0; i < 3; ++i) {
      std::vector<std::uint32_t> members = simulator.ranks();
      random_.shuffle(members);
      members.resize(2 + random_.below(members.size() - 1));
      communicators_.push_back(&simulator.communicator(members));
    }
  }

  void run() {
    for (const std::uint32_t rank : simulator_.ranks()) simulator_.work(rank, functions_[0], 50 * microsecond);
    while (simulator_.wants_more()) {
      const Function phase = random_.pick(phases_);
      for (const std::uint32_t rank : simulator_.ranks()) simulator_.enter(rank, phase);
      for (std::uint32_t steps = 1 + random_.below(4 * simulator_.size()); steps > 0; --steps) step();
      for (const std::uint32_t rank : simulator_.ranks()) simulator_.leave(rank, phase);
    }
    for (const std::uint32_t rank : simulator_.ranks()) {
      while (!pending_[rank].empty()) complete_some(rank);
    }
  }

 private:
  void step() {
    const Communicator& communicator = *random_.pick(communicators_);
    const std::uint32_t member = random_.below(communicator.members.size());
    switch (random_.below(16)) {
      case 0:
      case 1: simulator_.collective(random_.pick(blocking_collectives), communicator, member); break;
      case 2: start_collective(communicator, member); break;
      case 3: receive_from_anyone(communicator, member); break;
      case 4: simulator_.rendezvous(message_to(communicator, member)); break;
      case 5: simulator_.shift(1 + random_.below(simulator_.size() - 1)); break;
      case 6:
      case 7:
      case 8: receive(send(message_to(communicator, member))); break;
      case 9:
      case 10:
      case 11: complete_some(communicator.members[member]); break;
      default: compute(communicator.members[member]);
    }
  }

  void compute(std::uint32_t rank) {
    const Function function = random_.pick(functions_);
    simulator_.work(rank, function, (1 + random_.below(200)) * microsecond);
  }

  Message message_to(const Communicator& communicator, std::uint32_t member) {
    const std::size_t size = communicator.members.size();
    const auto sender = static_cast<std::uint32_t>((member + 1 + random_.below(size - 1)) % size);
    return {sender, member, random_.below(3), random_.one_in(5) ? 0 : random_.below(100'000), &communicator};
  }

  Message send(const Message& message) {
    if (random_.one_in(2)) compute(message.sender());
    if (random_.one_in(2)) return simulator_.send(message);
    return pending_[message.sender()].emplace_back(simulator_.isend(message)).message;
  }

  void receive(const Message& message) {
    if (random_.one_in(6)) simulator_.probe(message);
    if (random_.one_in(2)) return simulator_.receive(message);
    pending_[message.receiver()].emplace_back(simulator_.irecv(message.receiver())).message = message;
  }

  /// A wildcard takes whichever message comes first. The tags differ, as messages of one channel may not overtake.
  void receive_from_anyone(const Communicator& communicator, std::uint32_t member) {
    std::vector<Message> messages(2 + random_.below(3));
    for (std::uint32_t tag = 10; Message & message : messages) {
      message = message_to(communicator, member);
      message.tag = tag++;
      message = send(message);
    }
    std::ranges::stable_sort(messages, {}, &Message::arrival);
    for (const Message& message : messages) simulator_.receive(message);
  }

  void start_collective(const Communicator& communicator, std::uint32_t root) {
    const auto requests = simulator_.icollective(random_.pick(nonblocking_collectives), communicator, root);
    for (std::size_t i = 0; i < requests.size(); ++i) pending_[communicator.members[i]].push_back(requests[i]);
  }

  void complete_some(std::uint32_t rank) {
    std::vector<Request>& pending = pending_[rank];
    if (pending.empty()) return;
    random_.shuffle(pending);
    if (random_.one_in(4)) simulator_.test(rank, pending.front());
    const std::size_t left = random_.below(pending.size());
    simulator_.wait(rank, std::span(pending).subspan(left));
    pending.resize(left);
  }

  Simulator& simulator_;
  Random& random_;
  std::vector<const Communicator*> communicators_;
  std::vector<std::vector<Request>> pending_{simulator_.size()};
  std::array<Function, 3> functions_{simulator_.function("compute"), simulator_.function("assemble"),
                                     simulator_.function("update")};
  std::array<Function, 3> phases_{simulator_.function("setup"), simulator_.function("solve"),
                                  simulator_.function("output")};
};

}  // namespace

void random_program(Simulator& simulator) { RandomProgram(simulator).run(); }

}  // namespace scout::generator
