#include "scout/numbers.hpp"

#include <mutex>

#include "scout/column.hpp"
#include "scout/limits.hpp"

namespace scout {
namespace {

constexpr std::int32_t first_reference = std::numeric_limits<std::int32_t>::min();
constexpr Limit most_wide_values{1'000'000'000, "times and sizes above 2,000,000,000 ticks or bytes in one process"};

std::mutex wide_mutex;
Column<std::int64_t> wide_values;

}  // namespace

std::int32_t Compact::store(std::int64_t value) {
  const std::lock_guard lock(wide_mutex);
  most_wide_values.check(wide_values.size());
  wide_values.push_back(value);
  return first_reference + static_cast<std::int32_t>(wide_values.size() - 1);
}

std::int64_t Compact::load(std::int32_t bits) {
  const std::lock_guard lock(wide_mutex);
  return wide_values[static_cast<std::size_t>(bits - first_reference)];
}

}  // namespace scout
