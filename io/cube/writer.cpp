#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numeric>

#include "io/cube/anchor.hpp"
#include "io/cube/sparse_rows.hpp"
#include "io/cube/tar.hpp"
#include "io/cube/writer.hpp"
#include "io/output.hpp"
#include "model/grouped.hpp"
#include "model/sort.hpp"

namespace scout {
namespace {

using Word = std::uint64_t;  // a stored value: a double or an integer

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

std::string index_member(const std::vector<std::uint32_t>& rows) {
  std::string index = "CUBEX.INDEX";
  const auto add = [&](const auto number) { index += bytes_of(std::span(&number, 1)); };
  add(std::uint32_t{1});  // shows the byte order
  add(std::uint16_t{0});  // version
  add(std::uint8_t{1});   // sparse
  add(static_cast<std::uint32_t>(rows.size()));
  return index.append(bytes_of(std::span(rows)));
}

std::vector<std::uint32_t> row_numbers(const std::vector<PathId>& order) {
  std::vector<std::uint32_t> rows(order.size());
  for (std::uint32_t row = 0; row < order.size(); ++row) rows[order[row]] = row;
  return rows;
}

/// Joins neighbouring pieces into one write.
class JoinedWrites {
 public:
  explicit JoinedWrites(const File& file) : file_(file) {}

  /// Zeros to fill in.
  Word* piece(std::uint64_t offset, std::size_t count) {
    constexpr std::size_t most_words = std::size_t{1} << 17;
    if (offset != offset_ + words_.size() * sizeof(Word) || words_.size() >= most_words) {
      flush();
      offset_ = offset;
    }
    words_.resize(words_.size() + count);
    return &words_[words_.size() - count];
  }

  void flush() {
    file_.write_at(offset_, bytes_of<Word>(words_));
    words_.clear();
  }

 private:
  const File& file_;
  std::uint64_t offset_ = 0;
  std::vector<Word> words_;
};

/// The metrics come first and the anchor last, so that no offset depends on the size of the definitions.
class PartWriter {
 public:
  PartWriter(const std::filesystem::path& file, const Dimensions& dimensions, const StoredPaths& stored,
             const CubeWriters& writers)
      : file_(file, File::Mode::update), dimensions_(dimensions), stored_(stored), writers_(writers) {}

  void run(const Values& values) && {
    for (metric_ = 0; metric_ < values.size(); ++metric_) {
      if (!stored_.paths[metric_].empty()) write_metric(values[metric_]);
    }
    joined_.flush();
    if (writers_.self == 0) {
      const std::string anchor = cube::anchor_xml(dimensions_);
      const std::uint64_t begin = start_member("anchor.xml", anchor.size());
      file_.write_at(begin, anchor);
      file_.resize(end_ + cube::tar_trailer);
    }
    file_.close();
  }

 private:
  /// Not every tool reads compressed rows, so a report has none unless it would be large and nearly all zeros.
  [[nodiscard]] bool is_mostly_zeros() const {
    constexpr std::uint64_t large = 1 << 17;  // in words
    std::uint64_t words = 0;
    for (const std::vector<PathId>& paths : stored_.paths) words += paths.size() * width_;
    return words > large && words > 8 * std::reduce(stored_.cells.begin(), stored_.cells.end());
  }

  /// Returns where its content goes.
  std::uint64_t start_member(const std::string& name, std::uint64_t size, std::string_view first_bytes = {}) {
    const std::string head = cube::tar_header(name, first_bytes.size() + size).append(first_bytes);
    if (writers_.self == 0) file_.write_at(end_, head);
    const std::uint64_t begin = end_ + head.size();
    end_ = cube::tar_padded(begin + size);
    return begin;
  }

  void write_metric(const Cells& cells) {
    const auto& row_of = dimensions_.metrics[metric_].is_inclusive ? inclusive_rows_ : exclusive_rows_;
    paths_ = stored_.paths[metric_];
    sort_by(paths_, [&](PathId path) { return row_of[path]; });
    std::vector<std::uint32_t> rows;
    for (const PathId path : paths_) {
      places_[path] = static_cast<std::uint32_t>(rows.size());
      rows.push_back(row_of[path]);
    }
    start_member(fmt::format("{}.index", metric_), 0, index_member(rows));

    // Writers fill in their own columns. Where those would be many crumbs, they deal out whole rows first.
    constexpr std::size_t crumb = 512;  // in words
    const bool is_sparse = is_mostly_zeros_ && paths_.size() * width_ > 16 * stored_.cells[metric_];
    const bool has_crumbs = width_ < crumb * writers_.count && paths_.size() > std::size_t{64} * writers_.count;
    if (!is_sparse && !has_crumbs) return write_plain(cells);
    const auto writer_of = [&](PathId path) {
      return static_cast<std::uint32_t>(std::uint64_t{places_[path]} * writers_.count / paths_.size());
    };
    const Cells dealt = writers_.count > 1 ? writers_.deal(cells, writer_of) : Cells();
    const Cells& own = writers_.count > 1 ? dealt : cells;
    is_sparse ? write_compressed(own) : write_plain(own, true);
  }

  [[nodiscard]] Grouped<Cell> by_row(const Cells& cells) const {
    return {paths_.size(), [&](const Cell& cell) { return places_[cell.path]; },
            [&](auto use) { std::ranges::for_each(cells, use); }};
  }
  [[nodiscard]] Word word_of(const Cell& cell) const {
    return dimensions_.metrics[metric_].is_integer ? static_cast<Word>(std::llround(cell.value))
                                                   : std::bit_cast<Word>(cell.value);
  }

  void write_plain(const Cells& cells, bool has_whole_rows = false) {
    const std::uint64_t begin =
        start_member(fmt::format("{}.data", metric_), paths_.size() * width_ * sizeof(Word), "CUBEX.DATA");
    if (cells.empty()) return;
    const auto [lowest, highest] = std::ranges::minmax(cells, std::less(), &Cell::location);
    const std::size_t first = has_whole_rows ? 0 : lowest.location.index();
    const std::size_t count = has_whole_rows ? width_ : highest.location - first + 1;
    const Grouped<Cell> rows = by_row(cells);
    for (std::size_t row = 0; row < paths_.size(); ++row) {
      Word* words = rows[row].empty() ? nullptr : joined_.piece(begin + (row * width_ + first) * sizeof(Word), count);
      for (const Cell& cell : rows[row]) words[cell.location - first] = word_of(cell);
    }
  }

  /// A table comes before the rows. It tells where each would be if it were plain, where it is, and its size.
  void write_compressed(const Cells& cells) {
    std::vector<std::array<Word, 3>> table;
    std::string streams;
    std::vector<cube::SparseRowCompressor::Value> values;
    const Grouped<Cell> rows = by_row(cells);
    for (std::size_t row = 0; row < paths_.size(); ++row) {
      if (rows[row].empty()) continue;
      values.clear();
      for (const Cell& cell : rows[row]) values.push_back({cell.location, word_of(cell)});
      sort_by(values, [](const auto& value) { return value.column; });
      const std::size_t before = streams.size();
      compressor_.append(streams, values, width_);
      table.push_back({row * width_ * sizeof(Word), before, streams.size() - before});
    }

    const std::vector<std::uint64_t> sizes = writers_.sizes(streams.size());
    const std::uint64_t of_others = std::reduce(sizes.begin(), sizes.begin() + writers_.self);
    const Word count = paths_.size();
    const std::uint64_t table_size = count * sizeof table[0];
    const std::uint64_t begin =
        start_member(fmt::format("{}.data", metric_), table_size + std::reduce(sizes.begin(), sizes.end()),
                     std::string("ZCUBEX.DATA").append(bytes_of(std::span(&count, 1))));
    if (table.empty()) return;
    for (auto& entry : table) entry[1] += of_others;
    const std::uint64_t first_row = table[0][0] / (width_ * sizeof(Word));
    file_.write_at(begin + first_row * sizeof table[0], bytes_of<std::array<Word, 3>>(table));
    file_.write_at(begin + table_size + of_others, streams);
  }

  File file_;
  const Dimensions& dimensions_;
  const StoredPaths& stored_;
  const CubeWriters& writers_;
  std::size_t width_ = dimensions_.system.locations.size();
  bool is_mostly_zeros_ = is_mostly_zeros();
  std::vector<std::uint32_t> exclusive_rows_ = row_numbers(depth_first(dimensions_.tree));
  std::vector<std::uint32_t> inclusive_rows_ = row_numbers(siblings_first(dimensions_.tree));
  JoinedWrites joined_{file_};
  cube::SparseRowCompressor compressor_;
  std::uint64_t end_ = 0;  ///< of the members so far
  // Of the metric at hand.
  std::size_t metric_ = 0;
  std::vector<PathId> paths_;  ///< in the order of the rows
  std::vector<std::uint32_t> places_ = std::vector<std::uint32_t>(dimensions_.tree.size());  ///< among those, by path
};

}  // namespace

StoredPaths StoredPaths::of(const Dimensions& dimensions, const Values& values) {
  StoredPaths stored;
  std::vector<std::size_t> seen_in(dimensions.tree.size());
  for (const Cells& cells : values) {
    std::vector<PathId>& paths = stored.paths.emplace_back();
    for (const Cell& cell : cells) {
      if (std::exchange(seen_in[cell.path], stored.paths.size()) != stored.paths.size()) paths.push_back(cell.path);
    }
    std::sort(paths.begin(), paths.end());
    stored.cells.push_back(cells.size());
  }
  return stored;
}

void StoredPaths::merge(const StoredPaths& other) {
  for (std::size_t metric = 0; metric < paths.size(); ++metric) {
    std::vector<PathId> both;
    std::set_union(paths[metric].begin(), paths[metric].end(), other.paths[metric].begin(), other.paths[metric].end(),
                   std::back_inserter(both));
    paths[metric] = std::move(both);
    cells[metric] += other.cells[metric];
  }
}

void write_cube_part(const std::filesystem::path& file, const Dimensions& dimensions, const StoredPaths& stored,
                     const Values& values, const CubeWriters& writers) {
  PartWriter(file, dimensions, stored, writers).run(values);
}

void write_cube(const std::filesystem::path& file, const Dimensions& dimensions, const Values& values) {
  File(file, File::Mode::create).close();
  write_cube_part(file, dimensions, StoredPaths::of(dimensions, values), values,
                  {0, 1, nullptr, [](std::uint64_t own) { return std::vector{own}; }});
}

}  // namespace scout
