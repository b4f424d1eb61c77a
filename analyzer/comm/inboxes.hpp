// How the workers of one process reach each other outside rounds.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>
#include <vector>

#include "analyzer/comm/spin.hpp"
#include "model/pack.hpp"

namespace scout {

/// An inbox for each thread. They also count the work that is left: the threads that are busy, and the messages that
/// have not been dealt with. Only such work makes more, so a count of 0 is final.
class Inboxes {
 public:
  explicit Inboxes(unsigned threads) : inboxes_(threads) {}

  /// All threads start as busy.
  void open() {
    work_ = static_cast<std::int64_t>(inboxes_.size());
    is_closed_ = false;
  }
  void close() {
    is_closed_ = true;
    for (Inbox& inbox : inboxes_) inbox.ring([] {});
  }
  [[nodiscard]] bool is_closed() const { return is_closed_; }
  [[nodiscard]] bool is_quiet() const { return work_ == 0; }

  void put(std::size_t thread, Bytes message) {
    ++work_;
    inboxes_[thread].ring([&] { inboxes_[thread].messages.push_back(std::move(message)); });
  }
  std::vector<Bytes> take(std::size_t thread) {
    Inbox& inbox = inboxes_[thread];
    if (!inbox.has_rung) return {};
    const std::lock_guard lock(inbox.mutex);
    inbox.has_rung = false;
    return std::exchange(inbox.messages, {});
  }
  /// The first thread hears when no work is left.
  void add_work(std::int64_t change) {
    if (change != 0 && (work_ += change) == 0) inboxes_.front().ring([] {});
  }

  /// Until there is news for a thread.
  void wait(std::size_t thread) {
    Inbox& inbox = inboxes_[thread];
    spin_briefly_until([&] { return inbox.has_rung.load(); });
    std::unique_lock lock(inbox.mutex);
    inbox.bell.wait(lock, [&] { return inbox.has_rung || is_closed_; });
  }

 private:
  struct Inbox {
    void ring(auto change) {
      {
        const std::lock_guard lock(mutex);
        change();
        has_rung = true;
      }
      bell.notify_one();
    }

    std::mutex mutex;
    std::condition_variable bell;
    std::atomic<bool> has_rung = false;
    std::vector<Bytes> messages;
  };

  std::vector<Inbox> inboxes_;
  std::atomic<std::int64_t> work_ = 0;
  std::atomic<bool> is_closed_ = false;
};

}  // namespace scout
