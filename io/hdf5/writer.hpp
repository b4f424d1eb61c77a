// scout.h5: tables of compressed columns, for h5py and pandas. docs/formats.md lists them. Compressing is the slow
// part, so any number of workers encode their own rows, and one writer stores the pieces.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "scout/report.hpp"
#include "scout/summary.hpp"

namespace scout {

/// The tables that can be large.
enum class Hdf5Table : std::uint8_t { values, waits };

struct Hdf5Value {
  static constexpr Hdf5Table table = Hdf5Table::values;

  std::uint32_t metric = 0;
  PathId call_path;
  LocationId location;
  double value = 0;  ///< exclusive of callees
};

/// One instance of waiting. Times are in seconds.
struct Hdf5Wait {
  static constexpr Hdf5Table table = Hdf5Table::waits;

  std::uint32_t metric = 0;
  PathId call_path;
  LocationId location;
  LocationId cause_location;  ///< not valid for locks and one-sided epochs
  double enter = 0;           ///< of the call that waited
  double seconds = 0;
};

/// Consecutive rows of one column, followed by `size` bytes: a whole chunk, compressed, or part of one as it is.
struct Hdf5Piece {
  static constexpr bool has_tail = true;
  static constexpr std::uint32_t chunk_rows = 1 << 15;

  std::uint64_t first_row = 0;
  std::uint32_t rows = 0;
  std::uint32_t size = 0;
  std::uint32_t column = 0;
  Hdf5Table table{};
};

using Hdf5Sink = std::function<void(const Hdf5Piece&, std::span<const std::byte>)>;

/// Makes a piece of each column of rows that lie within one chunk.
void encode_rows(Hdf5Table table, std::uint64_t first_row, std::span<const std::byte> rows, const Hdf5Sink& sink);

/// Cuts a run of rows at the bounds of the chunks.
template <class Row>
class Hdf5Encoder {
 public:
  Hdf5Encoder(std::uint64_t first_row, Hdf5Sink sink) : first_row_(first_row), sink_(std::move(sink)) {}

  void push_back(const Row& row) {
    rows_.push_back(row);
    if ((first_row_ + rows_.size()) % Hdf5Piece::chunk_rows == 0) flush();
  }

  void flush() {
    if (!rows_.empty()) encode_rows(Row::table, first_row_, std::as_bytes(std::span(rows_)), sink_);
    first_row_ += rows_.size();
    rows_.clear();
  }

 private:
  std::uint64_t first_row_;
  Hdf5Sink sink_;
  std::vector<Row> rows_;
};

/// For one thread at a time. Every failure throws an `Error`.
class Hdf5File {
 public:
  explicit Hdf5File(const std::filesystem::path& file);
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;
  ~Hdf5File();

  void create_table(Hdf5Table table, std::uint64_t rows);
  /// Pieces may come in any order.
  void store(const Hdf5Piece& piece, const std::byte* bytes);
  /// Adds the definitions, and closes the file.
  void finish(const Dimensions& dimensions, const Summary& summary);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace scout
