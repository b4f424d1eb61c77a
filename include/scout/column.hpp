// The one container of every large table.
#pragma once

#include <algorithm>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace scout {

/// A mapping that grows without copying, and that starts as zeros.
class Pages : public boost::intrusive_ref_counter<Pages> {
 public:
  Pages() = default;
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  static constexpr std::size_t huge_page = std::size_t{2} << 20;

  /// From now on, large mappings live in nameless files in `directory`; or in memory again, if it is empty.
  static void use_scratch(const std::filesystem::path& directory);
  [[nodiscard]] static bool has_scratch();

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// A word can be loaded or stored at any byte below the capacity.
  [[nodiscard]] std::size_t capacity() const { return size_ == 0 ? 0 : size_ - slack; }
  /// For the mapping that takes the rows which follow.
  [[nodiscard]] std::size_t capacity_of_successor() const;
  /// It may move.
  void grow(std::size_t capacity);
  /// It will not grow again, and nothing from `end` on is needed.
  void seal(std::size_t end);
  /// A range of bytes is no longer needed. Memory goes back in units, once all of one is released.
  void release(std::size_t begin, std::size_t end);

 private:
  static constexpr std::size_t slack = 8;

  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  int file_ = -1;  ///< until it is sealed
  bool is_in_file_ = false;
  std::vector<std::uint32_t> released_;  ///< bytes, by unit
};

/// A fixed run of rows that was cut from a column. Many small tables thus share their pages.
template <class Row>
class Slice {
 public:
  Slice() = default;
  Slice(boost::intrusive_ptr<Pages> pages, std::span<Row> rows)
      : data_(rows.data()), size_(rows.size()), pages_(std::move(pages)) {}
  Slice(Slice&& other) noexcept
      : data_(std::exchange(other.data_, nullptr)),
        size_(std::exchange(other.size_, 0)),
        pages_(std::move(other.pages_)),
        consumed_(other.consumed_) {}
  Slice& operator=(Slice other) noexcept {
    pages_.swap(other.pages_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(consumed_, other.consumed_);
    return *this;
  }
  ~Slice() { release(consumed_, size_); }

  [[nodiscard]] Row* data() const { return data_; }
  [[nodiscard]] Row* begin() const { return data(); }
  [[nodiscard]] Row* end() const { return data() + size_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  Row& operator[](std::size_t index) const { return data_[index]; }
  [[nodiscard]] Row& back() const { return (*this)[size_ - 1]; }
  [[nodiscard]] std::span<Row> rows() const { return {data(), size_}; }

  void shrink(std::size_t size) { release(size, std::exchange(size_, size)); }

  /// For a loop that consumes the rows in order: those before `index` will not be read again.
  void consumed(std::size_t index) {
    constexpr std::size_t stride = (std::size_t{1} << 20) / sizeof(Row);
    if (index >= consumed_ + stride) [[unlikely]]
      release(std::exchange(consumed_, index), index);
  }

 private:
  void release(std::size_t begin, std::size_t end) const {
    if (!pages_ || begin >= end) return;
    const auto first = static_cast<std::size_t>(reinterpret_cast<std::byte*>(data_) - pages_->data());
    pages_->release(first + begin * sizeof(Row), first + end * sizeof(Row));
  }

  Row* data_ = nullptr;
  std::size_t size_ = 0;
  boost::intrusive_ptr<Pages> pages_;
  std::size_t consumed_ = 0;
};

/// Like a vector, but it grows without copying, and can live in a scratch file. Growing moves its rows, but not
/// those of the slices that were cut from it.
template <class Row>
class Column {
  static_assert(std::is_trivially_copyable_v<Row>);

 public:
  using value_type = Row;

  Column() = default;
  explicit Column(std::size_t size) { extend(size); }
  Column(Column&& other) noexcept { swap(other); }
  Column& operator=(Column other) noexcept { return swap(other), *this; }
  ~Column() {
    if (has_slices()) pages_->seal(offset() * sizeof(Row));
  }

  [[nodiscard]] Row* data() const { return begin_; }
  [[nodiscard]] Row* begin() const { return begin_; }
  [[nodiscard]] Row* end() const { return end_; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(end_ - begin_); }
  [[nodiscard]] bool empty() const { return begin_ == end_; }
  Row& operator[](std::size_t index) const { return begin_[index]; }
  [[nodiscard]] Row& back() const { return end_[-1]; }
  [[nodiscard]] std::span<Row> rows() const { return {begin_, end_}; }

  void push_back(const Row& row) {
    *room(1) = row;
    ++end_;
  }
  /// Builds a row in its place. Copying one that was just put together from narrow fields stalls the processor.
  template <class... Fields>
  void emplace_back(Fields... fields) {
    ::new (static_cast<void*>(extend(1))) Row{fields...};
  }
  void append(std::span<const Row> rows) { std::uninitialized_copy(rows.begin(), rows.end(), extend(rows.size())); }
  /// Adds rows, and returns the first. They are zero unless the column was truncated.
  Row* extend(std::size_t count) {
    Row* first = room(count);
    end_ += count;
    return first;
  }
  /// Where up to `count` rows can be written, to be kept with `truncate_at`.
  Row* room(std::size_t count) {
    if (static_cast<std::size_t>(limit_ - end_) < count) [[unlikely]]
      grow(count);
    return end_;
  }
  void truncate_at(Row* end) { end_ = end; }
  void clear() { end_ = begin_; }

  /// Hands over all rows. The column is then empty, and goes on in the same pages.
  Slice<Row> cut() {
    if (empty()) return {};
    Slice<Row> slice(pages_, rows());
    begin_ = end_;
    return slice;
  }

 private:
  [[nodiscard]] Row* base() const { return reinterpret_cast<Row*>(pages_->data()); }
  [[nodiscard]] std::size_t offset() const { return static_cast<std::size_t>(begin_ - base()); }

  [[nodiscard]] bool has_slices() const { return pages_ && pages_->use_count() > 1; }

  [[gnu::noinline]] void grow(std::size_t count) {
    if (has_slices()) {
      Column next;
      next.grow(std::max(size() + count, pages_->capacity_of_successor() / sizeof(Row)));
      next.append(rows());
      return swap(next);
    }
    if (!pages_) pages_ = new Pages;
    const std::size_t first = offset();
    const std::size_t last = first + size();
    pages_->grow((last + count) * sizeof(Row));
    begin_ = base() + first;
    end_ = base() + last;
    limit_ = base() + pages_->capacity() / sizeof(Row);
  }

  void swap(Column& other) noexcept {
    pages_.swap(other.pages_);
    std::swap(begin_, other.begin_);
    std::swap(end_, other.end_);
    std::swap(limit_, other.limit_);
  }

  Row* begin_ = nullptr;
  Row* end_ = nullptr;
  Row* limit_ = nullptr;
  boost::intrusive_ptr<Pages> pages_;
};

/// The leading rows that `belongs` holds for. They leave `rest`.
template <class Row>
std::span<Row> take_while(std::span<Row>& rest, auto belongs) {
  const auto count = static_cast<std::size_t>(std::partition_point(rest.begin(), rest.end(), belongs) - rest.begin());
  return std::exchange(rest, rest.subspan(count)).first(count);
}

/// The rows with a key, of a table that is sorted by `key_of`.
template <class Row>
std::span<Row> rows_with(std::span<Row> rows, const auto& key, auto key_of) {
  take_while(rows, [&](const Row& row) { return std::invoke(key_of, row) < key; });
  return take_while(rows, [&](const Row& row) { return std::invoke(key_of, row) == key; });
}

}  // namespace scout
