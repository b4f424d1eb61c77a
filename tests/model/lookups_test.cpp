// The tables and searches of the hot loops.
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "model/slot_map.hpp"
#include "model/sort.hpp"

namespace scout::test {
namespace {

TEST(SlotMap, HoldsWhatAPlainMapDoesWhenItsSlotsOverflow) {
  std::mt19937_64 random(1);
  SlotMap<int> slots(128);
  std::map<std::uint64_t, int> plain;
  for (int step = 0; step < 20'000; ++step) {
    const std::uint64_t key = random() % 600 * 0x1'0000'0001;
    const bool is_there = plain.contains(key);
    ASSERT_EQ(slots.find(key) != nullptr, is_there);
    if (random() % 2 == 0) {
      const auto [value, is_new] = slots.find_or_add(key);
      ASSERT_EQ(is_new, !is_there);
      *value = plain[key] = step;
    } else {
      ASSERT_EQ(slots.take(key), is_there ? std::optional(plain[key]) : std::nullopt);
      plain.erase(key);
    }
  }
  std::map<std::uint64_t, int> listed;
  slots.for_each([&](std::uint64_t key, int value) { listed[key] = value; });
  EXPECT_EQ(listed, plain);
}

TEST(PartitionNear, FindsThePointFromAnyGuess) {
  const std::vector<std::size_t> rows{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  for (std::size_t point = 0; point <= rows.size(); ++point) {
    for (std::size_t guess = 0; guess <= rows.size() + 1; ++guess)
      EXPECT_EQ(partition_near(std::span(rows), guess, [&](std::size_t row) { return row < point; }), point) << guess;
  }
}

}  // namespace
}  // namespace scout::test
