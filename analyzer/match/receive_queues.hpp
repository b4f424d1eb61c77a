// Finds the receive that a send belongs to: the first open one with its communicator, sender and tag.
#pragma once

#include "analyzer/match/matching.hpp"
#include "model/large_map.hpp"

namespace scout {

/// The open receives from one sender on one communicator form a list, through the field that named their link. Tags
/// mostly come in order, so the head fits. Only receives that are passed over go into lists by tag; a program that
/// never uses a tag twice thus costs no table of tags.
class ReceiveQueues {
 public:
  void open(Rank receiver, const MpiRecords& mpi);

  /// `absent` if there is none. It starts to load the first receive.
  [[nodiscard]] std::uint32_t queue_of(const MpiRecords& mpi, const SendEntry& sent) const {
    const auto found = queue_ids_.find({sent.receiver, sent.sender, sent.comm});
    if (found == queue_ids_.end()) return absent;
    if (const std::uint32_t head = queues_[found->second].head; head != absent) __builtin_prefetch(&mpi.receives[head]);
    return found->second;
  }

  Receive* take(const MpiRecords& mpi, std::uint32_t queue_id, std::uint32_t tag) {
    if (queue_id == absent) return nullptr;
    Queue& queue = queues_[queue_id];
    if (queue.passed_over == 0 && queue.head != absent) {
      Receive& head = mpi.receives[queue.head];
      if (head.posted.envelope.tag == tag) {
        if ((queue.head = next(head)) != absent) __builtin_prefetch(&mpi.receives[queue.head]);
        return &head;
      }
    }
    return search(mpi, queue_id, tag);
  }

  /// Gives up on the receives that are left, and drops them.
  void close(Matching& matching);

 private:
  struct Key {
    Rank receiver;
    Rank sender;
    CommId comm;

    bool operator==(const Key&) const = default;
    friend std::size_t hash_value(Key key) {
      return (std::uint64_t{key.receiver} << 40 | std::uint64_t{key.sender} << 16) + key.comm;
    }
  };
  struct Queue {
    Rank receiver;
    std::uint32_t head = absent;
    std::uint32_t passed_over = 0;
  };
  struct List {
    std::uint32_t head;
    std::uint32_t tail;
  };

  static std::uint32_t& next(Receive& receive) { return receive.posted.envelope.link; }
  [[gnu::noinline]] Receive* search(const MpiRecords& mpi, std::uint32_t queue_id, std::uint32_t tag);

  LargeMap<Key, std::uint32_t> queue_ids_;
  std::vector<Queue> queues_;
  LargeMap<std::uint64_t, List> passed_over_;  ///< by queue and tag
};

}  // namespace scout
