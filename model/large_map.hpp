// A hash table that may outgrow the caches.
#pragma once

#include <sys/mman.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <new>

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
    if (count * sizeof(T) >= huge_page) madvise(block, count * sizeof(T), MADV_HUGEPAGE);
    return static_cast<T*>(block);
  }
  void deallocate(T* block, std::size_t count) { ::operator delete(block, alignment_for(count)); }
  bool operator==(const HugePageAllocator&) const = default;

 private:
  static constexpr std::size_t huge_page = std::size_t{2} << 20;

  static std::align_val_t alignment_for(std::size_t count) {
    return std::align_val_t{count * sizeof(T) >= huge_page ? huge_page : alignof(std::max_align_t)};
  }
};

template <class Key, class Value>
using LargeMap = boost::unordered_flat_map<Key, Value, boost::hash<Key>, std::equal_to<Key>,
                                           HugePageAllocator<std::pair<const Key, Value>>>;

}  // namespace scout
