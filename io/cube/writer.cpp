#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>

#include "io/cube/anchor.hpp"
#include "io/cube/tar.hpp"
#include "io/cube/writer.hpp"
#include "io/output.hpp"
#include "model/grouped.hpp"

namespace scout {
namespace {

using Word = std::uint64_t;  // a stored value: a double or an integer

constexpr std::string_view data_magic = "CUBEX.DATA";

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

/// Where the rows of one metric lie in the file.
struct Member {
  std::size_t metric = 0;
  std::vector<PathId> paths;  ///< in the order of the rows
  std::uint64_t offset = 0;
  std::string preamble;  ///< everything up to the first row: the index, and the header of the data
};

/// The metrics come first and the anchor last, so that no offset depends on the size of the definitions.
struct Layout {
  Layout(const Dimensions& dimensions, const StoredPaths& stored) {
    const std::vector<std::uint32_t> exclusive_rows = row_numbers(depth_first(dimensions.tree));
    const std::vector<std::uint32_t> inclusive_rows = row_numbers(siblings_first(dimensions.tree));
    for (std::size_t metric = 0; metric < stored.paths.size(); ++metric) {
      if (stored.paths[metric].empty()) continue;
      const auto& row_of = dimensions.metrics[metric].is_inclusive ? inclusive_rows : exclusive_rows;
      add(metric, stored.paths[metric], row_of, dimensions.system.locations.size());
    }
  }

  static std::vector<std::uint32_t> row_numbers(const std::vector<PathId>& order) {
    std::vector<std::uint32_t> rows(order.size());
    for (std::uint32_t row = 0; row < order.size(); ++row) rows[order[row]] = row;
    return rows;
  }

  void add(std::size_t metric, std::vector<PathId> paths, const std::vector<std::uint32_t>& row_of, std::size_t width) {
    std::ranges::sort(paths, {}, [&](PathId path) { return row_of[path]; });
    std::vector<std::uint32_t> rows(paths.size());
    std::ranges::transform(paths, rows.begin(), [&](PathId path) { return row_of[path]; });
    const std::string index = index_member(rows);
    const std::uint64_t row_bytes = paths.size() * width * sizeof(Word);

    std::string preamble = cube::tar_header(fmt::format("{}.index", metric), index.size()) + index;
    preamble.resize(cube::tar_padded(preamble.size()));
    preamble += cube::tar_header(fmt::format("{}.data", metric), data_magic.size() + row_bytes);
    preamble += data_magic;
    members.push_back({metric, std::move(paths), anchor_offset, std::move(preamble)});
    anchor_offset = cube::tar_padded(anchor_offset + members.back().preamble.size() + row_bytes);
  }

  std::vector<Member> members;
  std::uint64_t anchor_offset = 0;
};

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

void write_rows(JoinedWrites& writer, const Dimensions& dimensions, const Member& member, const Cells& cells) {
  const std::uint32_t first = std::ranges::min(cells, std::less(), &Cell::location).location;
  const std::uint32_t last = std::ranges::max(cells, std::less(), &Cell::location).location;
  const Grouped<Cell> by_path(dimensions.tree.size(), std::mem_fn(&Cell::path),
                              [&](auto use) { std::ranges::for_each(cells, use); });
  const bool is_integer = dimensions.metrics[member.metric].is_integer;
  std::uint64_t offset = member.offset + member.preamble.size() + first * sizeof(Word);
  for (const PathId path : member.paths) {
    Word* row = by_path[path].empty() ? nullptr : writer.piece(offset, last - first + 1);
    for (const Cell& cell : by_path[path]) {
      row[cell.location - first] =
          is_integer ? static_cast<Word>(std::llround(cell.value)) : std::bit_cast<Word>(cell.value);
    }
    offset += dimensions.system.locations.size() * sizeof(Word);
  }
}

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
  }
  return stored;
}

void StoredPaths::merge(const StoredPaths& other) {
  for (std::size_t metric = 0; metric < paths.size(); ++metric) {
    std::vector<PathId> both;
    std::set_union(paths[metric].begin(), paths[metric].end(), other.paths[metric].begin(), other.paths[metric].end(),
                   std::back_inserter(both));
    paths[metric] = std::move(both);
  }
}

void write_cube_frame(const std::filesystem::path& file, const Dimensions& dimensions, const StoredPaths& stored) {
  const Layout layout(dimensions, stored);
  File out(file, File::Mode::create);
  for (const Member& member : layout.members) out.write_at(member.offset, member.preamble);
  const std::string anchor = cube::anchor_xml(dimensions);
  const std::string header = cube::tar_header("anchor.xml", anchor.size());
  out.write_at(layout.anchor_offset, header);
  out.write_at(layout.anchor_offset + header.size(), anchor);
  out.resize(layout.anchor_offset + header.size() + cube::tar_padded(anchor.size()) + cube::tar_trailer);
  out.close();
}

void write_cube_values(const std::filesystem::path& file, const Dimensions& dimensions, const StoredPaths& stored,
                       const Values& values) {
  if (std::ranges::all_of(values, &Cells::empty)) return;
  File out(file, File::Mode::update);
  JoinedWrites writer(out);
  for (const Member& member : Layout(dimensions, stored).members) {
    if (!values[member.metric].empty()) write_rows(writer, dimensions, member, values[member.metric]);
  }
  writer.flush();
  out.close();
}

void write_cube(const std::filesystem::path& file, const Dimensions& dimensions, const Values& values) {
  const StoredPaths stored = StoredPaths::of(dimensions, values);
  write_cube_frame(file, dimensions, stored);
  write_cube_values(file, dimensions, stored, values);
}

}  // namespace scout
