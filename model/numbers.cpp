#include "model/numbers.hpp"

#include <utility>

#include "model/limits.hpp"

namespace scout {
namespace {

constexpr std::int32_t first_reference = std::numeric_limits<std::int32_t>::min();
constexpr Limit most_wide_values{1'000'000'000, "times and sizes above 2,000,000,000 ticks or bytes in one process"};

thread_local WideValues::Use* current_use = nullptr;

}  // namespace

WideValues::Use::Use(WideValues& table) : table_(table), outer_(std::exchange(current_use, this)) {}

WideValues::Use::~Use() { current_use = outer_; }

std::int32_t Compact::store(std::int64_t value) {
  constexpr std::uint32_t block_size = WideValues::block_size;
  WideValues& table = current_use->table_;
  std::uint32_t& next = current_use->next_;
  if (next % block_size == 0) {
    next = table.used_blocks_++ * block_size;
    most_wide_values.check(next);
    table.blocks_[next / block_size].resize(block_size);
  }
  table.blocks_[next / block_size][next % block_size] = value;
  return first_reference + static_cast<std::int32_t>(next++);
}

std::int64_t Compact::load(std::int32_t bits) noexcept {
  const auto index = static_cast<std::uint32_t>(bits - first_reference);
  return current_use->table_.blocks_[index / WideValues::block_size][index % WideValues::block_size];
}

}  // namespace scout
