// How the workers of an analysis communicate. A worker is a thread of some process. All workers run the same code on
// their own data, and exchange messages in rounds; so a stage is written as if for one thread, and shares nothing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "model/pack.hpp"
#include "scout/ids.hpp"

namespace scout {

class Network;
struct WorkerGroup;

/// Of the calling thread.
double cpu_seconds();

/// What a worker has spent on communication.
struct Traffic {
  std::uint64_t rounds = 0;
  std::uint64_t bytes = 0;  ///< sent to other processes
  double waiting = 0;       ///< seconds of its CPU time that went on looking out for them
};

/// One worker's end. Unless a function says otherwise, all workers call it, in the same order. If any worker fails, the
/// others leave their next call by an exception.
class Exchange {
 public:
  /// Gets the bytes that one worker sent in one round. A word can be loaded at any of them.
  using Receiver = std::function<void(WorkerId from, std::span<const std::byte> bytes)>;

  Exchange(WorkerGroup& group, unsigned thread);

  [[nodiscard]] WorkerId self() const { return self_; }
  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] bool is_first() const { return self_ == 0; }
  /// The workers of a process have consecutive ids. The first is its leader.
  [[nodiscard]] std::uint32_t threads() const { return threads_; }
  [[nodiscard]] std::uint32_t processes() const { return size_ / threads_; }
  /// They share its memory.
  [[nodiscard]] std::uint32_t processes_on_node() const;
  [[nodiscard]] WorkerId leader_of(WorkerId worker) const { return WorkerId{worker / threads_ * threads_}; }
  [[nodiscard]] bool is_leader() const { return self_ == leader_of(self_); }
  [[nodiscard]] Traffic traffic() const { return traffic_; }

  /// Waits until all workers have come this far.
  void barrier();
  /// For long local work, by any worker at any time: throws if another worker has failed.
  void check();

  /// Merges all values in the order of their workers, with `merge(T& into, const T& later)`. Only the first worker's
  /// result is complete.
  template <class T>
  T reduce(T value, auto merge);
  /// Runs `make` on the first worker. Each process gets one copy of the result. For a large one, a narrower tree takes
  /// more rounds but less time.
  template <class T>
  std::shared_ptr<const T> broadcast(auto make, std::uint32_t width = fan);
  template <class T>
  T all_reduce(T value, auto merge) {
    value = reduce(std::move(value), merge);
    return *broadcast<T>([&] { return std::move(value); });
  }
  /// Runs `make`, which returns a shared pointer, on each leader. The other workers of its process get the same object.
  template <class T>
  std::shared_ptr<T> broadcast_in_process(auto make) {
    return std::static_pointer_cast<T>(share_pointer(is_leader() ? std::shared_ptr<const void>(make()) : nullptr));
  }

  // What a `Mailbox` is made of.

  /// Room for bytes that go out with the next round.
  std::byte* append(WorkerId to, std::size_t count) {
    Outbox& outbox = outboxes_[to];
    if (outbox.size == 0 || outbox.size + count > outbox.bytes.size()) [[unlikely]]
      make_room(to, count);
    pending_ += count;
    return outbox.bytes.data() + std::exchange(outbox.size, outbox.size + count);
  }
  [[nodiscard]] bool is_round_full() const { return pending_ >= round_size_; }
  /// Delivers what was appended. Returns whether any worker had sent something, or said that it has more.
  bool round(bool has_more, const Receiver& receive);
  /// Delivers what is appended as soon as `work` returns, without rounds. That does a bounded amount, and returns
  /// whether it has more to do. Returns when no worker has, and nothing is under way.
  void run_until_quiescent(const std::function<bool()>& work, const Receiver& receive);
  /// Takes part in a last round, to tell the others that this worker has failed.
  void abandon();

 private:
  static constexpr std::uint32_t fan = 16;  // of the trees of reductions and broadcasts

  struct Outbox {
    Bytes bytes;
    std::size_t size = 0;
  };

  [[gnu::noinline]] void make_room(WorkerId to, std::size_t count);
  void send(WorkerId to, const Bytes& bytes) { std::ranges::copy(bytes, append(to, bytes.size())); }
  /// Moves what was appended to the end of `messages`.
  void seal(std::vector<Bytes>& messages);
  void deliver(Bytes& message, const Receiver& receive);
  std::shared_ptr<void> share_pointer(std::shared_ptr<const void> object);

  WorkerGroup& group_;
  WorkerId self_;
  std::uint32_t size_;
  std::uint32_t threads_;
  std::size_t round_size_;
  std::vector<Outbox> outboxes_;
  std::vector<WorkerId> addressed_;
  std::vector<Bytes> spare_;
  std::size_t pending_ = 0;
  Traffic traffic_;
};

/// Merges for reductions.
inline constexpr auto concatenate = [](auto& all, const auto& more) {
  all.insert(all.end(), more.begin(), more.end());
};
inline constexpr auto add_up = [](auto& sum, const auto& more) { sum += more; };

/// Runs `work` on `threads` threads in each process of the network. If any fails, all throw the same `Error`.
void run_workers(Network& network, unsigned threads, const std::function<void(Exchange&)>& work);

template <class T>
T Exchange::reduce(T value, auto merge) {
  for (std::uint64_t stride = 1; stride < size_; stride *= fan) {
    const std::uint64_t place = self_ % (stride * fan);
    if (place != 0 && place % stride == 0) send(WorkerId{self_ - place}, packed(value));
    round(false, [&](WorkerId, std::span<const std::byte> bytes) { merge(value, unpacked<T>(bytes.data())); });
  }
  return value;
}

template <class T>
std::shared_ptr<const T> Exchange::broadcast(auto make, std::uint32_t width) {
  std::shared_ptr<const T> value = is_first() ? std::make_shared<const T>(make()) : nullptr;
  for (std::uint64_t reached = threads_; reached < size_; reached *= width) {
    if (value) {
      const Bytes bytes = packed(*value);
      for (auto to = self_ + reached; to < std::min<std::uint64_t>(size_, reached * width); to += reached) {
        send(WorkerId{to}, bytes);
      }
    }
    round(false, [&](WorkerId, auto bytes) { value = std::make_shared<const T>(unpacked<T>(bytes.data())); });
  }
  return broadcast_in_process<const T>([&] { return value; });
}

/// A record that is followed by `size` more bytes.
template <class Record>
concept HasTail = Record::has_tail;

/// A record of which a handler takes a span: those that came one after the other, up to that many.
template <class Record>
concept ComesInBatches = std::integral<decltype(Record::batch_size)>;

/// An all-to-all of typed records, in rounds of bounded size. All workers open one, post what they have, and call
/// `finish`. Records from one worker arrive in order. They arrive during `post` and `finish`, at a handler that may
/// itself `reply`.
template <class... Records>
class Mailbox {
 public:
  /// `handle` takes each kind of record. A record with a tail comes with a pointer to it.
  Mailbox(Exchange& exchange, auto handle)
      : exchange_(exchange), receive_([handle](WorkerId, std::span<const std::byte> bytes) mutable {
          for (const std::byte *at = bytes.data(), *end = at + bytes.size(); at != end;) {
            const std::byte tag = *at++;
            static_cast<void>(((tag == tag_of<Records>() && (open<Records>(at, end, handle), true)) || ...));
          }
        }) {}

  template <class Record>
  void post(WorkerId to, const Record& record, std::span<const std::byte> tail = {}) {
    reply(to, record, tail);
    if (exchange_.is_round_full()) exchange_.round(true, receive_);
  }

  /// Like `post`, but nothing arrives meanwhile.
  template <class Record>
  void reply(WorkerId to, const Record& record, std::span<const std::byte> tail = {}) {
    static_assert(std::is_trivially_copyable_v<Record> && (std::is_same_v<Record, Records> || ...));
    std::byte* out = exchange_.append(to, 1 + sizeof record + tail.size());
    *out = tag_of<Record>();
    std::memcpy(out + 1, &record, sizeof record);
    if constexpr (HasTail<Record>) std::ranges::copy(tail, out + 1 + sizeof record);
  }

  void finish() {
    while (exchange_.round(false, receive_)) {
    }
  }
  /// In place of `finish`, for chains of replies that are too long to spend a round on each. `work` may `reply`.
  void run_until_quiescent(const std::function<bool()>& work) { exchange_.run_until_quiescent(work, receive_); }

 private:
  template <class Record>
  static constexpr std::byte tag_of() {
    unsigned tag = 0;
    static_cast<void>(((std::is_same_v<Record, Records> || (++tag, false)) || ...));
    return static_cast<std::byte>(tag);
  }

  template <ComesInBatches Record>
  static void open(const std::byte*& at, const std::byte* end, auto& handle) {
    alignas(Record) std::byte batch[Record::batch_size][sizeof(Record)];
    std::size_t count = 0;
    for (;; ++at) {
      std::memcpy(batch[count++], std::exchange(at, at + sizeof(Record)), sizeof(Record));
      if (count == Record::batch_size || at == end || *at != tag_of<Record>()) break;
    }
    handle(std::span(reinterpret_cast<const Record*>(batch), count));
  }

  template <class Record>
  static void open(const std::byte*& at, const std::byte*, auto& handle) {
    Record record;
    std::memcpy(&record, at, sizeof record);
    at += sizeof record;
    if constexpr (HasTail<Record>) {
      handle(record, std::exchange(at, at + record.size));
    } else {
      handle(record);
    }
  }

  Exchange& exchange_;
  Exchange::Receiver receive_;
};

/// Makes one handler of several lambdas.
template <class... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};
template <class... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace scout
