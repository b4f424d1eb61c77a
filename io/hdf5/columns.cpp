#include "io/hdf5/columns.hpp"

#include <zlib.h>

#include <array>
#include <new>

namespace scout {
namespace hdf5 {
namespace {

constexpr auto value_columns = std::to_array<ColumnLayout>({
    {"metric", offsetof(Hdf5Value, metric), 4},
    {"call_path", offsetof(Hdf5Value, call_path), 4},
    {"location", offsetof(Hdf5Value, location), 4},
    {"value", offsetof(Hdf5Value, value), 8},
});

constexpr auto wait_columns = std::to_array<ColumnLayout>({
    {"metric", offsetof(Hdf5Wait, metric), 4},
    {"call_path", offsetof(Hdf5Wait, call_path), 4},
    {"location", offsetof(Hdf5Wait, location), 4},
    {"cause_location", offsetof(Hdf5Wait, cause_location), 4},
    {"enter", offsetof(Hdf5Wait, enter), 8},
    {"seconds", offsetof(Hdf5Wait, seconds), 8},
});

/// What HDF5's deflate filter undoes. Shuffled numbers repeat in runs, and seeking only those is several times faster.
std::vector<std::byte> deflated(std::span<std::byte> bytes) {
  constexpr int memory_level = 8;
  z_stream stream{};
  if (deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS, memory_level, Z_RLE) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> guard(&stream, deflateEnd);
  std::vector<std::byte> result(deflateBound(&stream, bytes.size()));
  stream.next_in = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(result.data());
  stream.avail_out = static_cast<uInt>(result.size());
  deflate(&stream, Z_FINISH);  // cannot fail with that much room
  result.resize(stream.total_out);
  return result;
}

}  // namespace

TableLayout layout_of(Hdf5Table table) {
  if (table == Hdf5Table::values) return {"values", sizeof(Hdf5Value), value_columns};
  return {"waits", sizeof(Hdf5Wait), wait_columns};
}

}  // namespace hdf5

void encode_rows(Hdf5Table table, std::uint64_t first_row, std::span<const std::byte> rows, const Hdf5Sink& sink) {
  const hdf5::TableLayout layout = hdf5::layout_of(table);
  const auto count = static_cast<std::uint32_t>(rows.size() / layout.row_size);
  const bool is_chunk = count == Hdf5Piece::chunk_rows;
  for (std::uint32_t number = 0; const hdf5::ColumnLayout& column : layout.columns) {
    // A chunk is shuffled, as by HDF5's filter: the first bytes of all numbers, then the second bytes, and so on.
    const std::size_t row_step = is_chunk ? 1 : column.width;
    const std::size_t byte_step = is_chunk ? count : 1;
    std::vector<std::byte> bytes(count * column.width);
    for (std::size_t byte = 0; byte < column.width; ++byte) {
      const std::byte* in = &rows[column.offset + byte];
      std::byte* out = &bytes[byte * byte_step];
      for (std::size_t row = 0, in_step = layout.row_size; row < count; ++row) out[row * row_step] = in[row * in_step];
    }
    if (is_chunk) bytes = hdf5::deflated(bytes);
    sink({first_row, count, static_cast<std::uint32_t>(bytes.size()), number++, table}, bytes);
  }
}

}  // namespace scout
