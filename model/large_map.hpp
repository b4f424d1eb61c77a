// A hash table that may outgrow the caches.
#pragma once

#include <sys/mman.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <new>

#include "scout/column.hpp"

namespace scout {

/// Asks for huge pages for large blocks. With small ones, each look-up would also miss the cache of page addresses.
template <class T>
struct HugePageAllocator {
  using value_type = T;

  HugePageAllocator() = default;
  template <class Other>
  HugePageAllocator(const HugePageAllocator<Other>&) {}

  T* allocate(std::size_t count) {
    void* block = ::operator new(count * sizeof(T), alignment_for(count));
    if (count * sizeof(T) >= Pages::huge_page) madvise(block, count * sizeof(T), MADV_HUGEPAGE);
    return static_cast<T*>(block);
  }
  void deallocate(T* block, std::size_t count) { ::operator delete(block, alignment_for(count)); }
  bool operator==(const HugePageAllocator&) const = default;

 private:
  static std::align_val_t alignment_for(std::size_t count) {
    return std::align_val_t{count * sizeof(T) >= Pages::huge_page ? Pages::huge_page : alignof(std::max_align_t)};
  }
};

/// Puts a few consecutive numbers into one group of the table, so that a run through them misses the cache less often.
struct NeighbourlyHash {
  using is_avalanching = void;

  std::size_t operator()(std::uint64_t key) const {
    constexpr std::uint64_t low_bits = 7;
    const std::uint64_t mixed = (key | low_bits) * 0x9e3779b97f4a7c15;
    return ((mixed ^ mixed >> 32) * 0xc2b2ae3d27d4eb4f & ~low_bits) | (key & low_bits);
  }
};

template <class Key, class Value,
          class Hash = std::conditional_t<std::is_same_v<Key, std::uint64_t>, NeighbourlyHash, boost::hash<Key>>>
using LargeMap =
    boost::unordered_flat_map<Key, Value, Hash, std::equal_to<Key>, HugePageAllocator<std::pair<const Key, Value>>>;

}  // namespace scout
