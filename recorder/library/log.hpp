// Appends records to a mapped file, which keeps them however the process ends.
#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstring>
#include <span>
#include <string>
#include <utility>

#include "log_records.hpp"

namespace scout::recorder {

/// Only a window of the file is mapped, so a long run takes no more memory than a short one. Appending is safe in a
/// signal handler that did not interrupt it. After a failure, records are dropped.
class Log {
 public:
  Log() = default;
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  void open(std::string path, const LogHeader& header);
  /// Lets other nodes see all of it. If that fails, they see that it lacks its end.
  void sync() const;
  void remove() const;
  [[nodiscard]] bool failed() const { return header_->error != 0; }
  [[nodiscard]] LogHeader& header() const { return *header_; }
  /// Changes whenever the addresses of earlier records become invalid.
  [[nodiscard]] std::uint64_t generation() const { return file_size_; }

  /// Returns where the record lies, or null.
  template <class Record, class Item = char>
  requires(!is_frequent(Record::kind)) Record* append(const Record& record, std::span<const Item> tail = {}) {
    const std::size_t tags = 1 + (sizeof record + tail.size_bytes() + sizeof(Tag) - 1) / sizeof(Tag);
    if (static_cast<std::size_t>(limit_ - next_) < tags && !grow(tags * sizeof(Tag))) return nullptr;
    Tag* tag = next_;
    next_ += tags;
    __builtin_prefetch(tag + 128, 1);  // a store that misses the cache holds up the program's
    auto* stored = new (tag + 1) Record(record);
    if (!tail.empty()) std::memcpy(static_cast<void*>(stored + 1), tail.data(), tail.size_bytes());
    std::atomic_ref(*tag).store(static_cast<Tag>(tags << tag_kind_bits) | static_cast<Tag>(Record::kind),
                                std::memory_order_release);
    return stored;
  }

  /// Its tail has at most one item. This is not for a signal handler.
  template <class Record, class Item = Tag>
  requires(is_frequent(Record::kind)) void append(const Record& record, std::span<const Item> tail = {}) {
    static_assert(sizeof(Record) + sizeof(Item) <= sizeof(AbridgedTag::Words));
    constexpr std::ptrdiff_t most_tags = 2 + AbridgedTag::most_words;
    if (limit_ - next_ < most_tags && !grow(most_tags * sizeof(Tag))) return;
    __builtin_prefetch(next_ + 128, 1);
    Tag* last = history_[static_cast<std::size_t>(Record::kind)].data();
    Tag* out = next_ + 1;
    Tag words = 0;
    Tag changed = 0;
    const auto add = [&]<class Part>(const Part& part) {
      constexpr std::size_t bytes = sizeof(Part);
#pragma GCC unroll 16
      for (const Tag word : std::bit_cast<std::array<Tag, bytes / sizeof(Tag)>>(part)) {
        const Tag differs = std::exchange(last[words], word) != word ? 1 : 0;
        *out = word;
        out += differs;
        changed |= differs << words++;
      }
    };
    add(record);
    if (!tail.empty()) add(tail.front());
    *out = 0;
    const AbridgedTag tag{static_cast<Tag>(Record::kind), 1, words & 15, changed & 0x7fff};
    std::atomic_ref(*std::exchange(next_, out)).store(std::bit_cast<Tag>(tag), std::memory_order_release);
  }

  /// Takes back the last record, as `append` returned it.
  void retract(void* record) {
    Tag* tag = static_cast<Tag*>(record) - 1;
    std::atomic_ref(*tag).store(0, std::memory_order_relaxed);
    std::atomic_signal_fence(std::memory_order_seq_cst);
    std::memset(record, 0, static_cast<std::size_t>(next_ - tag - 1) * sizeof(Tag));
    next_ = tag;
  }

 private:
  bool grow(std::size_t bytes);
  int map_window(int file, std::size_t bytes);

  std::string path_;
  LogHeader unmapped_header_;
  LogHeader* header_ = &unmapped_header_;
  std::span<std::byte> window_;  ///< the end of the file
  std::uint64_t file_size_ = 0;
  Tag* next_ = nullptr;
  Tag* limit_ = nullptr;
  AbridgedTag::History history_{};
};

}  // namespace scout::recorder
