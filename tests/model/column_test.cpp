#include "scout/column.hpp"

#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <numeric>

#include "scout/error.hpp"
#include "support/files.hpp"

namespace scout::test {
namespace {

constexpr std::size_t many = 2'000'000;

Column<std::size_t> counting_to(std::size_t count) {
  Column<std::size_t> column;
  for (std::size_t i = 0; i < count; ++i) column.push_back(i);
  return column;
}

bool counts_from(std::span<const std::size_t> rows, std::size_t first) {
  return std::ranges::all_of(rows, [&](std::size_t row) { return row == first++; });
}

bool is_resident(std::size_t& row) {
  auto* byte = reinterpret_cast<std::byte*>(&row);
  unsigned char flags = 0;
  mincore(byte - reinterpret_cast<std::uintptr_t>(byte) % static_cast<std::size_t>(getpagesize()), 1, &flags);
  return (flags & 1) != 0;
}

TEST(Column, KeepsItsRowsAsItGrows) {
  const Column<std::size_t> column = counting_to(many);
  EXPECT_EQ(column.size(), many);
  EXPECT_TRUE(counts_from(column.rows(), 0));
}

TEST(Column, StartsAsZeros) { EXPECT_EQ(std::ranges::count(Column<int>(many).rows(), 0), many); }

TEST(Column, SlicesOutliveItsGrowthAndItself) {
  Column<std::size_t> column = counting_to(3);
  const Slice<std::size_t> first = column.cut();
  const std::size_t* place = first.data();
  EXPECT_TRUE(column.empty());
  for (std::size_t i = 3; i < many; ++i) column.push_back(i);
  EXPECT_EQ(place[2], 2);
  const Slice<std::size_t> second = column.cut();
  column = {};
  EXPECT_THAT(std::vector(first.begin(), first.end()), testing::ElementsAre(0, 1, 2));
  EXPECT_TRUE(counts_from(second.rows(), 3));
}

TEST(Column, MemoryGoesBackAsASliceIsConsumed) {
  Slice<std::size_t> slice = counting_to(many).cut();
  ASSERT_TRUE(is_resident(slice[many / 4]));
  slice.consumed(many / 2);
  EXPECT_FALSE(is_resident(slice[many / 4]));
  EXPECT_TRUE(counts_from(slice.rows().subspan(many / 2), many / 2));
}

TEST(Column, ReleasingASliceSparesItsNeighbours) {
  Column<std::size_t> column;
  std::vector<Slice<std::size_t>> slices;
  constexpr std::size_t size = 50'001;  // no multiple of a page
  for (std::size_t i = 0; i < 9; ++i) {
    std::size_t* rows = column.extend(size);
    std::iota(rows, rows + size, i * size);
    slices.push_back(column.cut());
  }
  for (std::size_t i = 0; i < slices.size(); i += 2) slices[i] = {};
  for (std::size_t i = 1; i < slices.size(); i += 2) EXPECT_TRUE(counts_from(slices[i].rows(), i * size)) << i;
}

TEST(Column, LivesInANamelessScratchFile) {
  const TemporaryDirectory directory;
  Pages::use_scratch(directory.path());
  const Column<std::size_t> column = counting_to(many);
  EXPECT_THAT(read_text("/proc/self/maps"), testing::HasSubstr(directory.path().string()));
  EXPECT_TRUE(counts_from(column.rows(), 0));
  EXPECT_TRUE(std::filesystem::is_empty(directory.path()));
  EXPECT_THROW(Pages::use_scratch(directory.path() / "missing"), Error);
  Pages::use_scratch({});
}

}  // namespace
}  // namespace scout::test
