#include "generator/extremes.hpp"

#include <algorithm>

namespace scout::generator {

void many_to_one(Simulator& simulator) {
  const Function compute = simulator.function("compute");
  simulator.work(0, compute, microsecond);
  while (simulator.wants_more()) {
    for (std::uint32_t rank = 1; rank < simulator.size(); ++rank) {
      simulator.work(rank, compute, microsecond * simulator.size());
      simulator.receive(simulator.send({.from = rank, .to = 0}));
    }
  }
}

// Each message has a tag of its own, and the last one is received first.
void many_tags(Simulator& simulator) {
  const Function compute = simulator.function("compute");
  const std::uint32_t size = simulator.size();
  const std::uint64_t tags = std::min<std::uint64_t>(simulator.variety(1'000'000), simulator.recipe().events / 8);
  while (simulator.wants_more()) {
    std::vector<Message> sent;
    for (std::uint32_t tag = 0; tag < std::max<std::uint64_t>(tags, size); ++tag) {
      simulator.work(tag % size, compute, microsecond);
      sent.push_back(simulator.send({.from = tag % size, .to = (tag + 1) % size, .tag = tag}));
    }
    std::for_each(sent.rbegin(), sent.rend(), [&](const Message& message) { simulator.receive(message); });
  }
}

void all_to_all(Simulator& simulator) {
  const std::uint32_t size = simulator.size();
  while (simulator.wants_more()) {
    simulator.everyone_works("compute", 2 * size);
    std::vector<std::vector<Request>> requests(size);
    for (const std::uint32_t rank : simulator.ranks()) {
      for (std::uint32_t distance = 1; distance < size; ++distance) requests[rank].push_back(simulator.irecv(rank));
    }
    for (const std::uint32_t rank : simulator.ranks()) {
      for (std::uint32_t distance = 1; distance < size; ++distance) {
        const Request sent = requests[rank].emplace_back(simulator.isend({rank, (rank + distance) % size}));
        requests[sent.message.to][distance - 1].message = sent.message;
      }
    }
    for (const std::uint32_t rank : simulator.ranks()) simulator.wait(rank, requests[rank]);
  }
}

void many_communicators(Simulator& simulator) {
  const Function compute = simulator.function("compute");
  std::vector<const Communicator*> communicators;
  for (std::size_t step = 0; simulator.wants_more(); ++step) {
    if (step < simulator.variety(10'000)) {
      std::vector<std::uint32_t> members = simulator.ranks();
      simulator.random().shuffle(members);
      members.resize(std::min<std::size_t>(members.size(), 4));
      communicators.push_back(&simulator.communicator(members));
    }
    const Communicator& few = *communicators[step % communicators.size()];
    for (const std::uint32_t rank : few.members) simulator.work(rank, compute, 20 * microsecond);
    simulator.receive(simulator.send({.from = 0, .to = 1, .communicator = &few}));
    simulator.collective("MPI_Allreduce", few);
  }
}

// Each rank sends to whom it likes, and receives whatever comes first.
void wildcards(Simulator& simulator) {
  Random& random = simulator.random();
  const std::uint32_t size = simulator.size();
  while (simulator.wants_more()) {
    simulator.everyone_works("compute", 20);
    std::vector<Message> sent;
    for (std::uint32_t i = 0; i < 4 * size; ++i)
      sent.push_back(simulator.send({i % size, (i + 1 + random.below(size - 1)) % size, random.below(1000)}));
    std::ranges::stable_sort(sent, {}, &Message::arrival);
    for (const Message& message : sent) simulator.receive(message);
  }
}

void polling(Simulator& simulator) {
  const std::uint32_t size = simulator.size();
  while (simulator.wants_more()) {
    simulator.everyone_works("compute", 20);
    std::vector<Message> sent;
    for (const std::uint32_t rank : simulator.ranks()) sent.push_back(simulator.send({rank, (rank + 1) % size}));
    for (const Message& message : sent) {
      Request request = simulator.irecv(message.to);
      request.message = message;
      simulator.poll(message.to, request);
    }
  }
}

void one_sided(Simulator& simulator) {
  const std::uint32_t size = simulator.size();
  while (simulator.wants_more()) {
    simulator.everyone_works("compute", 20);
    simulator.fence();
    for (const std::uint32_t rank : simulator.ranks()) {
      for (const std::uint32_t distance : {1U, size - 1}) simulator.put(rank, (rank + distance) % size);
    }
    simulator.fence();
    for (const std::uint32_t rank : simulator.ranks()) simulator.put_under_lock(rank, rank / 2);
  }
}

void short_regions(Simulator& simulator) {
  while (simulator.wants_more()) {
    for (int region = 0; region < 20; ++region) simulator.everyone_works("compute", 2);
    simulator.collective("MPI_Allreduce", simulator.world());
  }
}

void own_functions(Simulator& simulator) {
  while (simulator.wants_more()) {
    for (const std::uint32_t rank : simulator.ranks())
      simulator.call(rank, simulator.function("part_" + std::to_string(rank)), 20 * microsecond);
    simulator.everyone_works("compute", 20);
    simulator.collective("MPI_Allreduce", simulator.world());
  }
}

}  // namespace scout::generator
