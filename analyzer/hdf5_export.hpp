// Writes scout.h5. Each worker compresses its own rows, and streams them to the first in bounded rounds.
#pragma once

#include <filesystem>
#include <optional>

#include "io/hdf5/writer.hpp"
#include "io/output.hpp"
#include "scout/analysis.hpp"

namespace scout {

struct Context;
struct Share;

/// Each worker has one, and all call its functions together.
class Hdf5Export {
 public:
  static constexpr const char* file_name = "scout.h5";

  /// Only the first worker looks at `directory`.
  Hdf5Export(Exchange& exchange, const std::filesystem::path& directory);

  /// While the points and the calls are still there.
  void write_waits(const Context& context, const Share& share);
  /// Adds the values and the definitions.
  void finish(const Analysis& analysis, Progress& progress);
  /// By the first worker alone.
  void publish();

 private:
  template <class Row>
  void write_table(std::uint64_t own_rows, auto for_each_row);

  Exchange& exchange_;
  std::optional<Draft> draft_;
  std::optional<Hdf5File> file_;
};

}  // namespace scout
