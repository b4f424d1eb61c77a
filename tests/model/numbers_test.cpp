#include "model/numbers.hpp"

#include <gtest/gtest.h>

#include <malloc.h>
#include <algorithm>

#include <random>
#include <thread>

#include "model/timeline.hpp"
#include "model/varint.hpp"

namespace scout::test {
namespace {

/// Around each power of two below 2^bits, with both signs.
std::vector<std::int64_t> edge_values(int bits) {
  std::vector<std::int64_t> values;
  for (int bit = 0; bit < bits; ++bit) {
    for (const int step : {-1, 0, 1}) values.insert(values.end(), {(1LL << bit) + step, -(1LL << bit) + step});
  }
  return values;
}

TEST(Compact, HoldsAnyNumber) {
  WideValues table;
  const WideValues::Use use(table);
  for (const std::int64_t value : edge_values(63)) {
    EXPECT_EQ(std::int64_t{Compact(value)}, value);
    EXPECT_EQ(std::int64_t{Unaligned(value)}, value);
  }
}

TEST(Compact, MayBeReadByAnotherThreadOfTheSameTable) {
  constexpr std::int64_t count = 100'000;
  WideValues table;
  std::array<std::vector<Compact>, 2> made;
  const auto make = [&](std::size_t thread) {
    const WideValues::Use use(table);
    for (std::int64_t i = 0; i < count; ++i) made.at(thread).emplace_back((i + 1) << (32 + thread));
  };
  std::jthread other(make, 1);
  make(0);
  other.join();
  const WideValues::Use use(table);
  for (std::size_t thread = 0; thread < 2; ++thread) {
    for (std::int64_t i = 0; const Compact value : made.at(thread))
      ASSERT_EQ(std::int64_t{value}, ++i << (32 + thread));
  }
}

TEST(Compact, WideValuesGoWithTheirTable) {
  const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t before = allocated();
  {
    WideValues table;
    const WideValues::Use use(table);
    for (std::int64_t i = 1; i <= 1'000'000; ++i) ASSERT_EQ(std::int64_t{Compact(i << 32)}, i << 32);
  }
  EXPECT_LT(allocated(), before + 100'000);
}

TEST(Fixed, KeepsSignsAndFractions) {
  for (const double value : {0.0, 0.5, -0.5, 0x1p-40, -0x1p-40, 1234567.25, -1234567.25, 0x1p62, -0x1p62}) {
    EXPECT_EQ(Fixed(value).value(), value);
  }
  EXPECT_EQ((Fixed(0.25) * -10).value(), -2.5);
}

TEST(Fixed, HoldsADayOfAMillionRanks) {
  constexpr std::int64_t day = 86'400LL * 3'000'000'000;
  EXPECT_DOUBLE_EQ((Fixed(1e6) * day).value(), 1e6 * day);
  EXPECT_DOUBLE_EQ((Fixed(-1e6) * day).value(), -1e6 * day);
}

TEST(Fixed, SumsDoNotDependOnTheirOrder) {
  std::mt19937 random(1);
  std::vector<double> terms(1000);
  for (double& term : terms) term = std::lognormal_distribution(0.0, 8.0)(random);
  const auto sum = [&] {
    Fixed total;
    for (const double term : terms) total += Fixed(term);
    return total.value();
  };
  const double first = sum();
  std::ranges::shuffle(terms, random);
  EXPECT_EQ(sum(), first);
}

TEST(Varint, ComesBackAsItWasWritten) {
  const std::vector<std::int64_t> values = edge_values(60);
  std::vector<std::byte> bytes((2 * values.size() + 1) * varint::longest);
  std::byte* out = bytes.data();
  for (const std::int64_t value : values) {
    varint::put_signed(out, value);
    varint::put(out, static_cast<std::uint64_t>(std::abs(value)));
  }
  const std::byte* in = bytes.data();
  for (const std::int64_t value : values) {
    EXPECT_EQ(varint::get_signed(in), value);
    EXPECT_EQ(varint::get<std::int64_t>(in), std::abs(value));
  }
  EXPECT_EQ(in, out);
}

TEST(Varint, TakesOneByteForFiveBitsAndOneMoreForEachEight) {
  for (const auto& [value, length] : {std::pair(31ULL, 1), {32, 2}, {8191, 2}, {8192, 3}, {(1ULL << 61) - 1, 8}}) {
    std::array<std::byte, varint::longest> bytes{};
    std::byte* out = bytes.data();
    varint::put(out, value);
    EXPECT_EQ(out - bytes.data(), length) << value;
  }
}

TEST(TimelineTerms, ComeBackAsTheyWereWritten) {
  using Term = std::pair<LocalPath, Ticks>;
  std::vector<Term> terms;
  for (const LocalPath path : {0U, 4095U, 4096U, 9'999'999U}) {
    for (const Ticks ticks : edge_values(63)) terms.emplace_back(path, ticks);
  }
  std::vector<timeline::Word> words(terms.size() * timeline::longest_term);
  timeline::Word* out = words.data();
  for (const auto& [path, ticks] : terms) timeline::put(out, path, ticks);
  std::vector<Term> read;
  timeline::for_each_term(words.data(), out, [&](LocalPath path, Ticks ticks) { read.emplace_back(path, ticks); });
  std::erase_if(terms, [](const Term& term) { return term.second == 0; });
  EXPECT_EQ(read, terms);
}

}  // namespace
}  // namespace scout::test
