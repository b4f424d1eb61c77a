#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <boost/endian/conversion.hpp>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <memory>
#include <numeric>
#include <unordered_map>

#include "io/cube/anchor.hpp"
#include "io/cube/tar.hpp"
#include "io/output.hpp"
#include "scout/cube_reader.hpp"
#include "scout/error.hpp"
#include "scout/text.hpp"

namespace scout {
namespace {

namespace fs = std::filesystem;
using cube::ValueType;
using Word = std::uint64_t;  // a stored value: a double or an integer

constexpr std::size_t block_size = std::size_t{1} << 16;
constexpr std::size_t largest_definitions = std::size_t{1} << 31;  // those of about ten million threads

/// One pass over the members of a tar archive. What is not read is skipped.
class Archive {
 public:
  explicit Archive(const fs::path& file) : file_(file, File::Mode::read) {
    archive_read_support_format_tar(handle_.get());
    if (archive_read_open2(handle_.get(), this, nullptr, supply, skip, nullptr) != ARCHIVE_OK) {
      throw Error("it is not a tar archive, as every CUBE4 report is");
    }
  }

  /// Moves to the next member, if there is one.
  bool next() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(handle_.get(), &entry);
    if (status == ARCHIVE_EOF) return false;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
    const char* name = archive_entry_pathname(entry);
    name_ = fs::path(name == nullptr ? "" : name).filename();
    left_ = static_cast<std::uint64_t>(archive_entry_size(entry));
    return true;
  }

  [[nodiscard]] const fs::path& name() const { return name_; }
  [[nodiscard]] std::uint64_t left() const { return left_; }

  void read(void* bytes, std::size_t count) {
    if (count > left_) throw Error(fmt::format("{} is too short", printable(name_.string())));
    if (archive_read_data(handle_.get(), bytes, count) != static_cast<la_ssize_t>(count)) fail();
    left_ -= count;
  }

  /// Grows with the bytes that are really there, whatever a header claims.
  std::string read(std::uint64_t count) {
    std::string bytes;
    while (bytes.size() < count) {
      const std::size_t done = bytes.size();
      bytes.resize(done + std::min<std::uint64_t>(count - done, std::max(16 * block_size, 4 * done)));
      read(&bytes[done], bytes.size() - done);
    }
    return bytes;
  }

  template <class Number>
  Number number(bool is_swapped) {
    Number value{};
    read(&value, sizeof value);
    return is_swapped ? boost::endian::endian_reverse(value) : value;
  }

 private:
  /// Stands between the file and the library, which would refuse a wrong checksum.
  static la_ssize_t supply(archive* handle, void* self, const void** bytes) {
    Archive& archive = *static_cast<Archive*>(self);
    try {
      const std::span read = std::span(archive.block_).first(archive.file_.read_at(archive.offset_, archive.block_));
      cube::mend_tar_checksums(read);
      archive.offset_ += read.size();
      *bytes = read.data();
      return std::ssize(read);
    } catch (const Error& error) {
      archive_set_error(handle, EIO, "%s", error.what());
      return ARCHIVE_FATAL;
    }
  }

  /// By whole blocks, and not past the end, so that the library notices a cut.
  static la_int64_t skip(archive*, void* self, la_int64_t wanted) {
    Archive& archive = *static_cast<Archive*>(self);
    const std::uint64_t left = archive.size_ - std::min(archive.size_, archive.offset_);
    const std::uint64_t count = std::min(static_cast<std::uint64_t>(wanted), left) / cube::tar_block * cube::tar_block;
    archive.offset_ += count;
    return static_cast<la_int64_t>(count);
  }

  [[noreturn]] void fail() const {
    const char* reason = archive_error_string(handle_.get());
    throw Error(fmt::format("it is cut short or damaged ({})", printable(reason == nullptr ? "no more data" : reason)));
  }

  File file_;
  std::uint64_t size_ = file_.size();
  std::uint64_t offset_ = 0;
  std::vector<char> block_ = std::vector<char>(block_size);
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
  fs::path name_;
  std::uint64_t left_ = 0;
};

std::string gunzip(std::string compressed) {
  z_stream stream{};
  inflateInit2(&stream, 16 + MAX_WBITS);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> guard(&stream, inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(compressed.data());
  stream.avail_in = static_cast<uInt>(compressed.size());
  std::string text;
  int status = Z_OK;
  while (status == Z_OK && text.size() < largest_definitions) {
    text.resize(std::max(block_size, 2 * text.size()));
    stream.next_out = reinterpret_cast<Bytef*>(&text[stream.total_out]);
    stream.avail_out = static_cast<uInt>(text.size() - stream.total_out);
    status = inflate(&stream, Z_NO_FLUSH);
  }
  if (status != Z_STREAM_END) throw Error("anchor.xml cannot be decompressed");
  text.resize(stream.total_out);
  return text;
}

std::string read_anchor(Archive& archive) {
  if (archive.left() > largest_definitions) throw Error("anchor.xml is larger than the limit of 2 GiB");
  std::string xml = archive.read(archive.left());
  return xml.starts_with("\x1f\x8b") ? gunzip(std::move(xml)) : std::move(xml);
}

/// Which rows of a metric are stored, and in which byte order.
struct Index {
  bool is_swapped = false;
  bool is_dense = false;
  std::vector<std::uint32_t> rows;
};

Index read_index(Archive& archive) {
  constexpr std::string_view magic = "CUBEX.INDEX";
  const auto damaged = [&] { return Error(fmt::format("{} is not an index", printable(archive.name().string()))); };
  if (archive.read(magic.size()) != magic) throw damaged();
  Index index;
  const auto one = archive.number<std::uint32_t>(false);
  index.is_swapped = one != 1;
  archive.number<std::uint16_t>(index.is_swapped);  // the version
  const auto format = archive.number<std::uint8_t>(false);
  index.is_dense = format == 3;
  if ((one != 1 && one != 1U << 24) || (format != 1 && format != 3)) throw damaged();
  if (index.is_dense) return index;
  for (auto count = archive.number<std::uint32_t>(index.is_swapped); count > 0; --count) {
    index.rows.push_back(archive.number<std::uint32_t>(index.is_swapped));
  }
  std::vector<std::uint32_t> sorted = index.rows;
  std::ranges::sort(sorted);
  if (std::ranges::adjacent_find(sorted) != sorted.end()) throw damaged();
  return index;
}

/// Calls `use(i, row)` with each of the rows of a data member.
void read_rows(Archive& archive, const Index& index, std::size_t width, auto use) {
  const auto damaged = [&] { return Error(fmt::format("{} does not fit its index", archive.name().string())); };
  std::vector<Word> row(width);
  const std::size_t row_bytes = width * sizeof(Word);
  const std::string magic = archive.read(10);
  if (magic == "CUBEX.DATA") {
    // Scalasca 2.2 writes one row more than its index lists.
    if (archive.left() < index.rows.size() * row_bytes || archive.left() % row_bytes != 0) throw damaged();
    for (std::size_t i = 0; i < index.rows.size(); ++i) {
      archive.read(row.data(), row_bytes);
      use(i, row);
    }
    return;
  }

  if (magic + archive.read(1) != "ZCUBEX.DATA" || archive.number<Word>(index.is_swapped) != index.rows.size()) {
    throw damaged();
  }
  std::vector<std::pair<Word, Word>> extents(index.rows.size());
  for (auto& [offset, size] : extents) {
    archive.number<Word>(index.is_swapped);  // its offset once decompressed
    offset = archive.number<Word>(index.is_swapped);
    size = archive.number<Word>(index.is_swapped);
  }
  const std::string streams = archive.read(archive.left());
  for (std::size_t i = 0; i < extents.size(); ++i) {
    const auto [offset, size] = extents[i];
    if (size == 0) continue;
    if (offset > streams.size() || size > streams.size() - offset) throw damaged();
    uLongf length = row_bytes;
    const auto* stream = reinterpret_cast<const Bytef*>(&streams[offset]);
    if (uncompress(reinterpret_cast<Bytef*>(row.data()), &length, stream, size) != Z_OK || length != row_bytes) {
      throw Error(fmt::format("{} cannot be decompressed", archive.name().string()));
    }
    use(i, row);
  }
}

double value_of(Word word, ValueType type) {
  if (type == ValueType::floating) return std::bit_cast<double>(word);
  return type == ValueType::signed_integer ? static_cast<double>(static_cast<std::int64_t>(word))
                                           : static_cast<double>(word);
}

Cells read_cells(Archive& archive, Index index, ValueType type, const std::vector<PathId>& paths,
                 const std::vector<LocationId>& columns) {
  constexpr double beyond_any_measurement = 1e30;
  if (index.is_dense) {
    index.rows.resize(paths.size());
    std::iota(index.rows.begin(), index.rows.end(), 0);
  }
  Cells cells;
  read_rows(archive, index, columns.size(), [&](std::size_t i, const std::vector<Word>& row) {
    if (index.rows[i] >= paths.size()) throw Error(archive.name().string() + " has a row for no call path");
    const PathId path = paths[index.rows[i]];
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (row[column] == 0) continue;
      const double value = value_of(index.is_swapped ? boost::endian::endian_reverse(row[column]) : row[column], type);
      if (!(std::abs(value) < beyond_any_measurement)) throw Error(archive.name().string() + " holds an absurd value");
      if (value != 0) cells.push_back({path, columns[column], value});
    }
  });
  return cells;
}

/// Members come in any order, and the anchor usually last. So a first pass reads all but the data.
Report read_report(const fs::path& file, const MetricFilter& wanted) {
  std::optional<cube::Anchor> anchor;
  std::unordered_map<std::string, Index> indices;
  for (Archive archive(file); archive.next();) {
    if (archive.name() == "anchor.xml") anchor = cube::parse_anchor(read_anchor(archive));
    if (archive.name().extension() == ".index") indices[archive.name().stem()] = read_index(archive);
  }
  if (!anchor) throw Error("it has no anchor.xml, so it is cut short or not a CUBE4 report");

  Report report{std::move(anchor->dimensions), Values(anchor->metrics.size())};
  const Dimensions& dimensions = report.dimensions;
  std::unordered_map<std::string, std::size_t> unread;
  for (std::size_t metric = 0; metric < dimensions.metrics.size(); ++metric) {
    if (wanted && !wanted(dimensions.metrics[metric])) continue;
    if (!unread.emplace(anchor->metrics[metric].member, metric).second) throw Error("two metrics have the same id");
  }
  const std::vector<PathId> exclusive_rows = depth_first(dimensions.tree);
  const std::vector<PathId> inclusive_rows = siblings_first(dimensions.tree);
  for (Archive archive(file); archive.next();) {
    const std::string member = archive.name().stem();
    if (archive.name().extension() != ".data" || !unread.contains(member)) continue;
    if (!indices.contains(member)) throw Error(member + ".index is missing");
    const std::size_t metric = unread.extract(member).mapped();
    const auto& paths = dimensions.metrics[metric].is_inclusive ? inclusive_rows : exclusive_rows;
    report.values[metric] = read_cells(archive, indices[member], anchor->metrics[metric].type, paths, anchor->columns);
  }
  for (const auto& [member, metric] : unread) {
    if (indices.contains(member)) throw Error(member + ".data is missing");
  }
  return report;
}

}  // namespace

fs::path find_report(const fs::path& path) {
  std::error_code unreadable;  // opening it will say why
  const bool is_anchor = path.extension() == ".otf2" && fs::exists(path, unreadable);
  if (!is_anchor && !fs::is_directory(path, unreadable)) return path;
  const fs::path directory = is_anchor ? path.parent_path() : path;
  for (const char* name : {"scout.cubex", "scout.partial.cubex", "trace.cubex", "profile.cubex", "summary.cubex"}) {
    if (fs::exists(directory / name, unreadable)) return directory / name;
  }
  throw Error(
      fmt::format("{0} has no report, such as scout.cubex or profile.cubex. To analyse its trace, run: scout {0}",
                  printable(path.string())));
}

Report read_cube(const fs::path& file, const MetricFilter& wanted) {
  const bool is_empty = File(file, File::Mode::read).size() == 0;
  try {
    if (!fs::is_regular_file(file)) throw Error("it is not a regular file");
    if (is_empty) throw Error("it is empty");
    return read_report(file, wanted);
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read the report {}: {}", printable(file.string()), error.what()));
  }
}

}  // namespace scout
