#include "io/hdf5/writer.hpp"

#include <hdf5.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "scout/error.hpp"
#include "scout/version.hpp"

namespace scout {
namespace {

/// Tables and columns may be added within a version, but none is removed or changes its meaning.
constexpr std::int32_t hdf5_format_version = 1;

/// A column of 4 bytes holds integers, and one of 8 doubles. An id that names nothing reads as -1.
struct ColumnLayout {
  const char* name;
  std::size_t offset;
  std::size_t width;
};

struct TableLayout {
  const char* name;
  std::size_t row_size;
  std::span<const ColumnLayout> columns;
};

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

TableLayout layout_of(Hdf5Table table) {
  if (table == Hdf5Table::values) return {"values", sizeof(Hdf5Value), value_columns};
  return {"waits", sizeof(Hdf5Wait), wait_columns};
}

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

/// The library's own error texts speak of its internals, while `errno` has what a user can act on.
template <class Status>
Status checked(Status status) {
  if (status < 0 && errno != 0) throw_system_error("cannot write scout.h5");
  if (status < 0) throw Error("cannot write scout.h5: the HDF5 library failed");
  errno = 0;
  return status;
}

/// Owns any identifier of the library.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&&) = delete;
  ~Handle() {
    if (id_ != H5I_INVALID_HID) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  /// Closing writes what is cached, so it can fail.
  void close() { checked(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

 private:
  hid_t id_;
};

Handle create_file(const std::filesystem::path& file) {
  H5dont_atexit();  // its clean-up crashes on a file that could not be closed
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_file_locking(access, false, true));  // nobody else knows a draft, and Lustre often has no locks
  return Handle(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
}

Handle create_group(hid_t file, const char* name) {
  return Handle(H5Gcreate2(file, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
}

Handle create_column(hid_t group, const char* name, hid_t type, hsize_t rows) {
  const Handle space(H5Screate_simple(1, &rows, nullptr));
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_obj_track_times(creation, false));
  if (const hsize_t chunk = std::min<hsize_t>(rows, Hdf5Piece::chunk_rows); chunk > 0) {
    checked(H5Pset_chunk(creation, 1, &chunk));
    if (H5Tget_class(type) != H5T_STRING) checked(H5Pset_shuffle(creation));
    checked(H5Pset_deflate(creation, 1));
  }
  return Handle(H5Dcreate2(group, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
}

Handle text_type() {
  Handle type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(type, H5T_VARIABLE));
  checked(H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

hid_t type_of(const ColumnLayout& column) { return column.width == 4 ? H5T_NATIVE_INT32 : H5T_NATIVE_DOUBLE; }

void write_attribute(hid_t owner, const char* name, hid_t type, const void* value) {
  const Handle space(H5Screate(H5S_SCALAR));
  const Handle attribute(H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, type, value));
}

/// A table of definitions, whose row numbers are the ids that other tables use.
template <class Row>
class SmallTable {
 public:
  SmallTable(hid_t file, const char* name, const std::vector<Row>& rows)
      : group_(create_group(file, name)), rows_(rows) {}

  SmallTable& text(const char* name, auto field) {
    return column(name, text_type(), [&](const Row& row) { return std::invoke(field, row).c_str(); });
  }

  /// An id that names nothing becomes -1.
  SmallTable& number(const char* name, auto field) {
    return column(name, H5T_NATIVE_INT32,
                  [&](const Row& row) { return static_cast<std::int32_t>(std::invoke(field, row)); });
  }

 private:
  SmallTable& column(const char* name, hid_t type, auto value_of) {
    std::vector<std::invoke_result_t<decltype(value_of), const Row&>> values(rows_.size());
    std::ranges::transform(rows_, values.begin(), value_of);
    Handle dataset = create_column(group_, name, type, values.size());
    if (!values.empty()) checked(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
    dataset.close();
    return *this;
  }

  Handle group_;
  const std::vector<Row>& rows_;
};

void write_definitions(hid_t file, const Dimensions& dimensions) {
  SmallTable(file, "metrics", dimensions.metrics)
      .text("name", &MetricDefinition::name)
      .text("display_name", &MetricDefinition::display_name)
      .text("unit", &MetricDefinition::unit)
      .text("description", &MetricDefinition::description)
      .number("parent", [](const MetricDefinition& metric) { return metric.parent.value_or(-1); });
  SmallTable(file, "regions", dimensions.regions)
      .text("name", &Region::name)
      .text("file", &Region::file)
      .number("line", &Region::first_line)
      .text("paradigm", &Region::paradigm)
      .text("role", &Region::role);
  SmallTable(file, "call_paths", dimensions.tree)
      .number("parent", &CallPath::parent)
      .number("region", &CallPath::region);
  SmallTable(file, "nodes", dimensions.system.nodes)
      .text("name", &SystemNode::name)
      .text("class", &SystemNode::node_class)
      .number("parent", &SystemNode::parent);
  SmallTable(file, "locations", dimensions.system.locations)
      .number("rank", &Location::rank)
      .number("thread", &Location::thread)
      .number("is_accelerator", &Location::is_accelerator)
      .number("node", [&](const Location& location) { return dimensions.system.processes[location.rank].node; });
}

}  // namespace

void encode_rows(Hdf5Table table, std::uint64_t first_row, std::span<const std::byte> rows, const Hdf5Sink& sink) {
  const TableLayout layout = layout_of(table);
  const auto count = static_cast<std::uint32_t>(rows.size() / layout.row_size);
  const bool is_chunk = count == Hdf5Piece::chunk_rows;
  for (std::uint32_t number = 0; const ColumnLayout& column : layout.columns) {
    // A chunk is shuffled, as by HDF5's filter: the first bytes of all numbers, then the second bytes, and so on.
    const std::size_t row_step = is_chunk ? 1 : column.width;
    const std::size_t byte_step = is_chunk ? count : 1;
    std::vector<std::byte> bytes(count * column.width);
    for (std::size_t byte = 0; byte < column.width; ++byte) {
      const std::byte* in = &rows[column.offset + byte];
      std::byte* out = &bytes[byte * byte_step];
      for (std::size_t row = 0, in_step = layout.row_size; row < count; ++row) out[row * row_step] = in[row * in_step];
    }
    if (is_chunk) bytes = deflated(bytes);
    sink({first_row, count, static_cast<std::uint32_t>(bytes.size()), number++, table}, bytes);
  }
}

struct Hdf5File::State {
  std::vector<Handle>& columns_of(Hdf5Table table) { return columns.at(static_cast<std::size_t>(table)); }

  Handle file;
  std::array<std::vector<Handle>, 2> columns = {};
};

Hdf5File::Hdf5File(const std::filesystem::path& file) : state_(std::make_unique<State>(State{create_file(file)})) {}

Hdf5File::~Hdf5File() = default;

void Hdf5File::create_table(Hdf5Table table, std::uint64_t rows) {
  const TableLayout layout = layout_of(table);
  const Handle group = create_group(state_->file, layout.name);
  for (const ColumnLayout& column : layout.columns) {
    state_->columns_of(table).push_back(create_column(group, column.name, type_of(column), rows));
  }
}

void Hdf5File::store(const Hdf5Piece& piece, const std::byte* bytes) {
  const Handle& dataset = state_->columns_of(piece.table).at(piece.column);
  const hsize_t first = piece.first_row;
  const hsize_t rows = piece.rows;
  if (rows == Hdf5Piece::chunk_rows) {
    checked(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, &first, piece.size, bytes));
    return;
  }
  const Handle from(H5Screate_simple(1, &rows, nullptr));
  const Handle to(H5Dget_space(dataset));
  checked(H5Sselect_hyperslab(to, H5S_SELECT_SET, &first, nullptr, &rows, nullptr));
  checked(H5Dwrite(dataset, type_of(layout_of(piece.table).columns[piece.column]), from, to, H5P_DEFAULT, bytes));
}

void Hdf5File::finish(const Dimensions& dimensions, const Summary& summary) {
  Handle& file = state_->file;
  for (std::vector<Handle>& table : state_->columns) std::ranges::for_each(table, &Handle::close);
  write_definitions(file, dimensions);
  const std::int32_t is_partial = summary.is_partial() ? 1 : 0;
  const auto write_text = [&](std::string_view name, const std::string& text) {
    const char* letters = text.c_str();
    write_attribute(file, std::string(name).c_str(), text_type(), &letters);
  };
  write_attribute(file, "format_version", H5T_NATIVE_INT32, &hdf5_format_version);
  write_text("scout_version", std::string(version()));
  write_attribute(file, "partial", H5T_NATIVE_INT32, &is_partial);
  write_text("focus", part_name(summary.focus, summary.is_switched()));
  for (const auto& [key, part] : provenance_parts) write_text(key, summary.provenance.*part);
  file.close();
}

}  // namespace scout
