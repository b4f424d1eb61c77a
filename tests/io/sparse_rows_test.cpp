#include "io/cube/sparse_rows.hpp"

#include <gtest/gtest.h>
#include <zlib.h>

#include <random>

namespace scout::test {
namespace {

TEST(SparseRows, AreStreamsThatZlibReads) {
  std::mt19937_64 random(1);
  cube::SparseRowCompressor compressor;
  for (const std::uint64_t width : {1U, 2U, 64U, 65U, 4096U, 300'000U}) {
    for (const std::uint64_t one_in : {1U, 3U, 100U, 1'000'000U}) {
      std::vector<std::uint64_t> row(width);
      std::vector<cube::SparseRowCompressor::Value> values;
      for (std::uint64_t column = 0; column < width; ++column) {
        if (random() % one_in == 0) values.push_back({column, row[column] = random()});
      }
      std::string stream;
      compressor.append(stream, values, width);

      std::vector<std::uint64_t> read(width + 1);
      uLongf size = read.size() * sizeof read[0];
      ASSERT_EQ(uncompress(reinterpret_cast<Bytef*>(read.data()), &size, reinterpret_cast<Bytef*>(stream.data()),
                           stream.size()),
                Z_OK);
      read.resize(size / sizeof read[0]);
      EXPECT_TRUE(read == row) << "one in " << one_in << " of " << width;
    }
  }
}

}  // namespace
}  // namespace scout::test
