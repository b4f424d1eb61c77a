// Compresses rows that are mostly zeros, in a time that follows their values and not their length.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

namespace scout::cube {

/// Deflate blocks that end on a byte and refer to nothing before them can be put together in any order (RFC 1951). So
/// runs of zeros are compressed once for all rows, and the few values between them are stored as they are.
class SparseRowCompressor {
 public:
  struct Value {
    std::uint64_t column;
    std::uint64_t word;
  };

  /// Appends the zlib stream of a row of `width` words. The values come by column.
  void append(std::string& out, std::span<const Value> values, std::uint64_t width);

 private:
  struct Blocks {
    std::string bytes;
    std::uint64_t checksum;
  };

  void append_zeros(std::string& out, std::uint64_t words);
  const Blocks& zeros(std::uint64_t words);

  std::map<std::uint64_t, Blocks> zeros_;  ///< by their number of words
  std::uint64_t checksum_ = 0;             ///< of the row so far
};

}  // namespace scout::cube
