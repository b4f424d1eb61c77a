// Writes scout.h5. Each worker compresses its own rows, and streams them to the first in bounded rounds.
#pragma once

#include <filesystem>
#include <optional>

#include "analyzer/detect/detect.hpp"
#include "io/hdf5/writer.hpp"

namespace scout {

/// Each worker has one, and all call its functions together.
class Hdf5Export {
 public:
  /// Only the first worker looks at `file`.
  Hdf5Export(Exchange& exchange, const std::filesystem::path& file);

  void write_waits(const Context& context, const LocalTrace& trace, const Waits& waits);
  /// Adds the values and the definitions.
  void finish(const Analysis& analysis, Progress& progress);

 private:
  template <class Row>
  void write_table(std::uint64_t own_rows, auto for_each_row);

  Exchange& exchange_;
  std::optional<Hdf5File> file_;
};

}  // namespace scout
