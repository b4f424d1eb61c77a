// Random numbers that are the same with every standard library.
#pragma once

#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace scout::generator {

class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint32_t below(std::size_t limit) { return static_cast<std::uint32_t>(engine_() % limit); }
  bool one_in(std::size_t count) { return below(count) == 0; }
  /// From -1 to 1.
  double deviation() { return static_cast<double>(engine_() >> 11) * 0x1p-52 - 1; }

  template <class Items>
  const auto& pick(const Items& items) {
    return items[below(items.size())];
  }
  template <class Item>
  void shuffle(std::vector<Item>& items) {
    for (std::size_t size = items.size(); size > 1; --size) std::swap(items[size - 1], items[below(size)]);
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace scout::generator
