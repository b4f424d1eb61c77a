// Something for each of a range of ranks or locations.
#pragma once

#include <span>
#include <vector>

#include "scout/ids.hpp"

namespace scout {

template <class IdType, class T>
struct ById {
  T& operator[](IdType id) { return items[id - first]; }
  const T& operator[](IdType id) const { return items[id - first]; }
  [[nodiscard]] bool holds(IdType id) const { return id - first < items.size(); }
  std::span<T> range(IdType from, std::size_t count) { return std::span(items).subspan(from - first, count); }
  auto begin() { return items.begin(); }
  auto end() { return items.end(); }
  [[nodiscard]] auto begin() const { return items.begin(); }
  [[nodiscard]] auto end() const { return items.end(); }

  IdType first{0};
  std::vector<T> items;
};

template <class T>
using ByRank = ById<Rank, T>;
template <class T>
using ByLocation = ById<LocationId, T>;

}  // namespace scout
